/* Several boards, as Prometheus and pprof see them. */
#include "tests/suites/web/common.h"
#include "tests/support/pprof.h"
#include "tests/support/recipes.h"

#include <glib/gstdio.h>

TestSuite(farm, .init = scratch_enter, .fini = scratch_leave);

#define RECIPE "We have fifty boards"
#define USUAL_ADDRESS "localhost:7763"
#define GO_PROGRAMS "/usr/lib/go-1.19/bin"

/* Debian's, where scripts/install-deps unpacks it. */
static const char *prometheus_program(const char *name)
{
    return text("%s/profd/prometheus/usr/bin/%s", g_get_user_cache_dir(), name);
}

static const char *query(const char *prometheus, const char *expression)
{
    return fetch(prometheus, "/api/v1/query",
                 WORDS("--data-urlencode", text("query=%s", expression)))
        .body;
}

static void check_prometheus(struct server server, const char *firmware)
{
    run_ok(recipe_words_with(RECIPE, 1, USUAL_ADDRESS, server.address));
    write_file("prometheus.yml",
               text("global: {scrape_interval: 2s}\n%s", read_file("prometheus.yml", NULL)), -1);
    struct process *process = process_start_without_probe(
        WORDS(prometheus_program("prometheus"), "--config.file=prometheus.yml",
              "--storage.tsdb.path=tsdb", "--web.listen-address=127.0.0.1:0"));
    const char *prometheus = await_match(text("/proc/%d/fd/2", process_id(process)),
                                         "Listening on\" address=(127.0.0.1:\\d+)\\s");
    AWAIT((g_usleep(G_USEC_PER_SEC / 4), strstr(query(prometheus, "profd_regions"), "rig-1")));
    assert_contains(query(prometheus, text("profd_function_calls_total{board='rig-1', "
                                           "firmware='%s', function='tick'}",
                                           firmware)),
                    ",\"7\"]");
    assert_contains(query(prometheus, "sum(profd_calls_total)"), ",\"163\"]");
    process_finish(process, SIGKILL);
}

Test(farm, we_have_fifty_boards)
{
    cr_assert_eq(g_mkdir("boards", 0777), 0);
    record_rounds(PLAIN_ROUNDS, 7, "boards/rig-1.db");
    record_rounds(PLAIN_ROUNDS, 100, "boards/rig\"2\\.db");
    struct server server = {process_start_without_probe(recipe_words_with(
                                RECIPE, 0, "profd serve", "exec profd serve --listen 0")),
                            NULL};
    server.address = server_address(server.process);

    const json_t *log = run_json(WORDS(PROFD, "log", "--json", "--store", "boards/rig-1.db"));
    const json_t *firmware = json_array_get(json_object_get(log, "firmware"), 0);
    check_prometheus(server, json_string_value(json_object_get(firmware, "identity")));
    write_file("metrics", fetch_ok(server.address, "/metrics?functions=*"), -1);
    run_ok(WORDS("sh", "-c", "$0 check metrics <metrics", prometheus_program("promtool")));

    g_setenv("PATH", text("%s:%s", GO_PROGRAMS, g_getenv("PATH")), true);
    g_setenv("PPROF_TMPDIR", ".", true);
    const char *shown = run_ok(recipe_words_with(RECIPE, 2, USUAL_ADDRESS, server.address));
    cr_assert(g_regex_match_simple("(?s) 107 [^\n]* tick\n.* 7 [^\n]* tick\n", shown, 0, 0), "%s",
              shown);
    assert_contains(read_file("farm/profd-report/coverage.info", NULL), "FNDA:107,tick\n");
    server_stop(server);
}

Test(farm, one_bad_store_or_other_firmware_hides_no_board)
{
    cr_assert_eq(g_mkdir("a", 0777) || g_mkdir("b", 0777), 0);
    record_rounds(PLAIN_ROUNDS, 7, "a/profd.db");
    record_rounds(ROUNDS(OTHER_FLAVOUR), 100, "b/profd.db");
    struct server server = server_start(WORDS("--store", "a/profd.db", "--store", "b/profd.db"));
    const char *metrics = fetch_ok(server.address, "/metrics");
    cr_assert(
        g_regex_match_simple("profd_calls_total{board=\"a/profd.db\",firmware=(.*)} 12\n"
                             "profd_calls_total{board=\"b/profd.db\",firmware=(?!\\1).*} 151\n",
                             metrics, 0, 0),
        "%s", metrics);
    assert_contains(fetch(server.address, "/data/overview", NULL).body, "cannot be added");
    assert_contains(fetch_ok(server.address, "/data/overview?board=b/profd.db"), "[50,100,1]");

    write_file("a/profd.db", "no longer a store", -1);
    metrics = fetch_ok(server.address, "/metrics");
    assert_contains(metrics, "profd_store_readable{board=\"a/profd.db\",firmware=\"\"} 0\n");
    assert_contains(metrics, "} 151\n");
    server_stop(server);
}

Test(farm, a_profile_of_some_seconds_holds_what_ran_in_them)
{
    struct board *board = rounds_start(PLAIN_ROUNDS, 1001);
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", PLAIN_ROUNDS));
    struct server server = server_start(NULL);
    const char *path = "/debug/pprof/profile?seconds=1";
    assert_contains(fetch(server.address, path, NULL).body, "no snapshot was taken in that time");
    cr_assert_eq(fetch(server.address, "/debug/pprof/profile?seconds=-1", NULL).status, 400);

    /* Snapshots come 10 rounds apart until pprof has a profile, which so holds a multiple of 10. */
    const char *script =
        "until $0 -top -seconds 1 $1 >partial; do sleep 0.2; done; mv partial shown";
    struct process *pprof =
        process_start_without_probe(WORDS("env", "PPROF_TMPDIR=.", "sh", "-c", script, pprof_tool(),
                                          text("http://%s", server.address)));
    AWAIT((rounds_run(board, 10), recording_mark("more"), g_usleep(G_USEC_PER_SEC / 5),
           g_file_test("shown", G_FILE_TEST_EXISTS)));
    process_finish(pprof, 0);
    const char *shown = read_file("shown", NULL);
    cr_assert(g_regex_match_simple("\n +\\d+0 [^\n]* tick\n", shown, 0, 0), "%s", shown);

    recording_stop(recorder);
    board_stop(board);
    struct response response = fetch(server.address, path, NULL);
    cr_assert_eq(response.status, 503);
    assert_contains(response.body, "no recorder is running");
    server_stop(server);
}
