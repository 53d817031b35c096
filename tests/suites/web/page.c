/* The page in Chromium: as a file, and from the server. */
#include "tests/suites/web/browser.h"
#include "tests/support/recipes.h"

#include <inttypes.h>

#define ODD_MARK "<img src=x onerror=alert(1)>"
#define FUNCTIONS "#functions .rows .row"

TestSuite(page, .init = scratch_enter, .fini = scratch_leave);

static int64_t time_of_mark(int row)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_iso8601(logged_text("marks", row, "time"), NULL);
    return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
}

static void assert_calls(struct browser browser, unsigned calls)
{
    assert_contains(browser_text(browser, FUNCTIONS),
                    text(ODD_FUNCTION "|odd_names.cpp:13|%u|", calls));
}

/* 3 rounds, a mark, 10 rounds, a mark, a reset while unplugged, and 100 rounds. */
static struct process *record_history(struct board *board)
{
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", "firmware.elf"));
    recording_mark("before");
    rounds_run(board, 10);
    recording_mark(ODD_MARK);
    recording_stop(recorder);
    board_reset(board);
    rounds_run(board, 100);
    return recording_start(WORDS("--probe", "stlink", "--elf", "firmware.elf"));
}

static void check_window_between_marks(struct browser browser)
{
    assert_calls(browser, 10);
    assert_contains(browser_text(browser, "#window"), text("--since %" PRId64 " --until %" PRId64,
                                                           logged_number("marks", 0, "snapshot"),
                                                           logged_number("marks", 1, "snapshot")));
    cr_assert_str_eq(browser_evaluate(browser, "until.selectedOptions[0].text"), ODD_MARK);
}

static void check_table(struct browser browser)
{
    assert_calls(browser, 113);
    cr_assert(g_str_has_prefix(browser_text(browser, FUNCTIONS), ODD_FUNCTION));
    browser_click(browser, "#functions .head .number button");
    cr_assert(g_str_has_prefix(browser_text(browser, FUNCTIONS), "never_called()|"));
    browser_type(browser, "#filter", "<SCRIPT>");
    cr_assert_str_eq(browser_text(browser, "#shown"), "1 of 3 functions\n");
    cr_assert_str_eq(browser_text(browser, "#legend .key"),
                     "regions\nfunctions\nboot\nmark\ngap\n");
    assert_contains(browser_text(browser, "#missing li"), "Recording broke off");
    assert_contains(browser_text(browser, "#missing li"), "2 boots are summed");
}

static void check_source(struct browser browser, unsigned calls, unsigned odd_rounds)
{
    browser_click(browser, FUNCTIONS " .link");
    const char *lines = browser_text(browser, ".line");
    assert_contains(lines, "\n11|||// </script><img src=x onerror=\"document.title='broken'\">\n");
    assert_contains(lines, text("\n14|%u|2/2|    if (round %% 2)\n15|%u||", calls, odd_rounds));
    assert_contains(browser_text(browser, ".line.unrun"), "20|0||    sink = 0; // never\n");
    assert_contains(browser_text(browser, "#source p"), "unchanged since the build");
    cr_assert_str_eq(browser_evaluate(browser, "document.querySelectorAll('main img, main script')"
                                               ".length + document.title"),
                     "0firmware.elf – profd");
}

static void check_report(struct browser browser)
{
    run_ok(recipe_words("Show me", 0));
    browser_open(browser, "report/index.html");
    check_table(browser);
    browser_drag(browser, time_of_mark(0), time_of_mark(1));
    check_window_between_marks(browser);
    check_source(browser, 113, 57);
    assert_contains(browser_text(browser, "#source p"), "in the whole report");
    browser_click(browser, "[data-tab=flame]");
    assert_contains(browser_text(browser, ".frame"), "odd_names.cpp\n" ODD_FUNCTION "\n");
    browser_click(browser, "[data-tab=downloads]");
    cr_assert_str_eq(browser_text(browser, ".download[href] b"), "profraw\nlcov\npprof\n");
    const char *link =
        browser_evaluate(browser, "document.querySelector('[download$=info]').pathname");
    assert_contains(read_file(link, NULL), "\nDA:15,57\n");
}

static void check_live_page(struct browser browser, struct board *board)
{
    struct server server = {process_start_without_probe(recipe_words_with(
                                "Show me", 1, "profd serve", "exec profd serve --listen 0")),
                            NULL};
    server.address = server_address(server.process);
    browser_open(browser, text("http://%s/", server.address));
    check_table(browser);
    assert_contains(browser_text(browser, "#status"), "Recording");
    browser_drag(browser, time_of_mark(0), time_of_mark(1));
    check_window_between_marks(browser);
    check_source(browser, 10, 5);
    browser_click(browser, "[data-tab=downloads]");
    browser_click(browser, "[download$=info]");
    await_match("Downloads/coverage.info", "(\nDA:15,5\n)");

    browser_click(browser, "[data-tab=functions]");
    browser_click(browser, "#whole");
    rounds_run(board, 7);
    recording_mark("later");
    AWAIT(strstr(browser_text(browser, FUNCTIONS), "|120|"));
    server_stop(server);
}

static void check_traced_report(struct browser browser)
{
    g_setenv("PROFD_STORE", "traced.db", true);
    const char *elf = ODD_NAMES(.mode = "trace");
    struct board *board = rounds_start(elf, 0);
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", elf));
    rounds_run(board, 6);
    recording_mark("few");
    run_ok(WORDS(PROFD, "report", "-o", "traced"));
    rounds_run(board, 5000);
    recording_mark("too many for the ring");
    recording_stop(recorder);
    board_stop(board);
    run_ok(WORDS(PROFD, "report", "-o", "lossy"));

    browser_open(browser, "lossy/index.html");
    assert_contains(browser_text(browser, "#missing li"), " lost events.");
    browser_open(browser, "traced/index.html");
    assert_contains(browser_text(browser, FUNCTIONS), ODD_FUNCTION "|odd_names.cpp:12|6|");
    cr_assert_null(strstr(browser_text(browser, "#missing li"), " lost events."));
    browser_click(browser, "[data-tab=flame]");
    browser_click(browser, ".frame[title^='void marquee']");
    cr_assert_str_eq(browser_text(browser, ".frame[style*='width: 100%']"),
                     "all\nmain\n" ODD_FUNCTION "\n");
    browser_click(browser, "[data-tab=downloads]");
    cr_assert_str_eq(browser_text(browser, ".download[href] b"), "perfetto\nfolded\npprof\n");
}

/* One test, since Chromium is slow to start. */
Test(page, shows_reports_and_follows_a_recorder)
{
    const char *elf = ODD_NAMES(.mode = "coverage");
    size_t size = 0;
    const char *bytes = read_file(elf, &size);
    write_file("firmware.elf", bytes, (ssize_t)size);
    struct board *board = rounds_start(elf, 3);
    struct process *recorder = record_history(board);
    struct browser browser = browser_start();
    check_report(browser);
    check_live_page(browser, board);
    recording_stop(recorder);
    board_stop(board);
    check_traced_report(browser);
    browser_stop(browser);
}
