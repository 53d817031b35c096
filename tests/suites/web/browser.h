/* Headless Chromium, through WebDriver. Every function fails the test on an error. */
#ifndef TESTS_SUITES_WEB_BROWSER_H
#define TESTS_SUITES_WEB_BROWSER_H

#include "tests/suites/web/common.h"

struct browser {
    struct process *driver;
    const char *address, *session;
};

/* Downloads go to Downloads/ in the scratch folder. */
struct browser browser_start(void);
/* Asserts that no page had a script error or broke its security policy. */
void browser_stop(struct browser browser);

/* `page` is a URL, or the path of a file in the scratch folder. */
void browser_open(struct browser browser, const char *page);

/* These act as a user does, and wait until the page is no longer busy. */
void browser_click(struct browser browser, const char *selector);
void browser_type(struct browser browser, const char *selector, const char *keys);
/* Across the chart, between two times in microseconds. */
void browser_drag(struct browser browser, int64_t from_us, int64_t to_us);

/* A JavaScript expression's value, as a string. */
const char *browser_evaluate(struct browser browser, const char *expression);
/* A line for each element that matches: the text of its children, with '|' between. */
const char *browser_text(struct browser browser, const char *selector);

#endif
