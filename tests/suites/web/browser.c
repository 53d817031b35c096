#include "tests/suites/web/browser.h"

#include "daemon/cli/command.h"

#include <inttypes.h>
#include <unistd.h>

/* Takes `body`, and returns the reply's value. */
static json_t *post(struct browser browser, const char *path, json_t *body)
{
    g_autofree char *data = json_dumps(body, 0);
    json_decref(body);
    struct response response =
        fetch(browser.address, text("/session%s%s", browser.session, path), WORDS("--json", data));
    cr_assert_eq(response.status, 200, "%s %s: %s", path, data, response.body);
    g_autoptr(json_t) reply = json_loads(response.body, 0, NULL);
    return json_incref(json_object_get(reply, "value"));
}

struct browser browser_start(void)
{
    g_autofree char *folder = g_get_current_dir();
    struct browser browser = {
        process_start_without_probe(
            WORDS("sh", "-c", "HOME=$PWD XDG_CONFIG_HOME= exec chromedriver --port=0 >driver.log")),
        text("127.0.0.1:%s", await_match("driver.log", "successfully on port (\\d+)\\.")), ""};
    /* With a pipe, Chromium ends when its driver does. It can resolve no name. */
    json_t *arguments = json_pack(
        "[sssssssssss]", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--remote-debugging-pipe", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1280,1100", text("--user-data-dir=%s/chromium", folder));
    if (geteuid() == 0)
        json_array_append_new(arguments, json_string("--no-sandbox"));
    g_autoptr(json_t) session =
        post(browser, "",
             json_pack("{s{s{s{so} s{ss} s{si}}}}", "capabilities", "alwaysMatch",
                       "goog:chromeOptions", "args", arguments, "goog:loggingPrefs", "browser",
                       "SEVERE", "timeouts", "script", 120000));
    browser.session = text("/%s", json_string_value(json_object_get(session, "sessionId")));
    return browser;
}

void browser_stop(struct browser browser)
{
    g_autoptr(json_t) log = post(browser, "/se/log", json_pack("{ss}", "type", "browser"));
    fetch(browser.address, text("/session%s", browser.session), WORDS("-X", "DELETE"));
    process_finish(browser.driver, SIGTERM);
    size_t i;
    const json_t *entry;
    json_array_foreach (log, i, entry)
        cr_assert_str_eq(json_string_value(json_object_get(entry, "source")), "network", "%s",
                         json_string_value(json_object_get(entry, "message")));
}

const char *browser_evaluate(struct browser browser, const char *expression)
{
    const char *script = text("while (document.body.ariaBusy === 'true')"
                              "    await new Promise(resume => setTimeout(resume, 20));"
                              "return String(%s);",
                              expression);
    g_autoptr(json_t) value =
        post(browser, "/execute/sync", json_pack("{ss s[]}", "script", script, "args"));
    return text("%s", json_string_value(value));
}

const char *browser_text(struct browser browser, const char *selector)
{
    return browser_evaluate(
        browser, text("[...document.querySelectorAll(`%s`)].filter(each => each.checkVisibility())"
                      ".map(each => [...each.childNodes].map(node => node.textContent).join('|') + "
                      "'\\n').join('')",
                      selector));
}

void browser_open(struct browser browser, const char *page)
{
    g_autofree char *path = g_canonicalize_filename(page, NULL);
    g_autofree char *url =
        strstr(page, "://") ? g_strdup(page) : g_filename_to_uri(path, NULL, NULL);
    json_decref(post(browser, "/url", json_pack("{ss}", "url", url)));
}

static void act_on(struct browser browser, const char *selector, const char *action, json_t *body)
{
    browser_evaluate(browser, "0");
    g_autoptr(json_t) found =
        post(browser, "/element", json_pack("{ss ss}", "using", "css selector", "value", selector));
    const char *id = json_string_value(json_object_iter_value(json_object_iter(found)));
    json_decref(post(browser, text("/element/%s/%s", id, action), body));
}

void browser_click(struct browser browser, const char *selector)
{
    act_on(browser, selector, "click", json_object());
}

void browser_type(struct browser browser, const char *selector, const char *keys)
{
    act_on(browser, selector, "value", json_pack("{ss}", "text", keys));
}

static json_t *move_to(struct browser browser, int64_t time_us)
{
    const char *place = browser_evaluate(
        browser,
        text("(box => [box.x + Chart.getChart('timeline').scales.x.getPixelForValue(%" PRId64
             "), box.y + box.height / 2].map(Math.round))"
             "(document.querySelector('#timeline').getBoundingClientRect())",
             time_us));
    return json_pack("{ss sI sI}", "type", "pointerMove", "x",
                     (json_int_t)g_ascii_strtoll(place, NULL, 10), "y",
                     (json_int_t)g_ascii_strtoll(strchr(place, ',') + 1, NULL, 10));
}

void browser_drag(struct browser browser, int64_t from_us, int64_t to_us)
{
    json_t *steps =
        json_pack("[o {ss si} o {ss si}]", move_to(browser, from_us), "type", "pointerDown",
                  "button", 0, move_to(browser, to_us), "type", "pointerUp", "button", 0);
    json_decref(post(browser, "/actions",
                     json_pack("{s[{ss ss so}]}", "actions", "type", "pointer", "id", "mouse",
                               "actions", steps)));
}
