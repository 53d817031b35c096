/* What `profd serve` refuses, and how it behaves under a slow request. */
#include "tests/suites/web/common.h"
#include "tests/support/recipes.h"

#include <glib/gstdio.h>

TestSuite(server, .init = scratch_enter, .fini = scratch_leave);

static int status_for_host(struct server server, const char *host)
{
    return fetch(server.address, "/metrics", WORDS("-H", text("Host:%s", host))).status;
}

static void check_hosts(struct server server)
{
    const char *const *ours = WORDS("localhost", "LocalHost:9000", "[::1]:80", "rig.test:8080");
    for (; *ours; ours++)
        cr_assert_eq(status_for_host(server, *ours), 200, "%s", *ours);
    const char *const *others =
        WORDS("", "other.test", "localhost.other.test", "127.0.0.1.other.test:80", "192.0.2.1");
    for (; *others; others++)
        cr_assert_eq(status_for_host(server, *others), 403, "%s", *others);
    cr_assert_eq(
        fetch(server.address, "/export/lcov", WORDS("-H", "Sec-Fetch-Site: cross-site")).status,
        403);
}

Test(server, answers_only_reads_of_its_own_things)
{
    record_rounds(PLAIN_ROUNDS, 7, "profd.db");
    write_file("private.c", "private", -1);
    g_autofree char *private = g_canonicalize_filename("private.c", NULL);
    const char *before = run_ok(WORDS("cksum", "profd.db"));
    struct server server = server_start(WORDS("--allow-host", "rig.test"));
    check_hosts(server);
    for (const char *const *method = WORDS("POST", "PUT", "DELETE"); *method; method++)
        cr_assert_eq(fetch(server.address, "/", WORDS("-X", *method, "-d", "x")).status, 405);

    assert_contains(fetch_ok(server.address, "/data/source?path=" ROUNDS_SOURCE), "void tick(");
    const char *const *absent = WORDS(
        "/profd.db", "/private.c", "/profd-report/../private.c", "/profd-report/%2e%2e/private.c",
        "/export/../private.c", "/data/source", "/data/source?path=private.c",
        text("/data/source?path=%s", private), "/metrics?board=private.c");
    for (; *absent; absent++)
        cr_assert_eq(fetch(server.address, *absent, NULL).status, 404, "%s", *absent);
    assert_contains(fetch(server.address, "/export/lcov?since=--output=x", NULL).body,
                    "is no mark");
    assert_contains(fetch(server.address, "/data/window?until=%ff", NULL).body, "is no mark");
    assert_contains(fetch(server.address, "/export/gcda", NULL).body, "has no GCC counters");

    run_fails(WORDS(PROFD, "serve", "--listen", server.address), 1,
              "choose another address or port");
    server_stop(server);
    cr_assert_str_eq(run_ok(WORDS("cksum", "profd.db")), before);
    run_fails(WORDS(PROFD, "serve", "--listen", "99999"), 2, "--listen takes");
    run_fails(WORDS(PROFD, "serve", "--listen", "0", "--store", "none.db"), 1, "none.db");
}

Test(server, a_slow_export_holds_up_neither_others_nor_the_stop)
{
    record_rounds(PLAIN_ROUNDS, 7, "profd.db");
    g_autofree char *folder = g_get_current_dir();
    write_script("llvm-cov-19", "echo started >started\nwhile kill -0 $PPID; do sleep 0.05; done");
    cr_assert_eq(g_mkdir("temporary", 0777), 0);
    g_setenv("PATH", text("%s:%s", folder, g_getenv("PATH")), true);
    g_setenv("TMPDIR", text("%s/temporary", folder), true);
    struct server server = server_start(NULL);
    struct process *slow = process_start_without_probe(
        WORDS("curl", "-q", "--noproxy", "*", text("http://%s/export/lcov", server.address)));
    await_match("started", "(started)");

    assert_contains(fetch_ok(server.address, "/data/overview"), "\"calls\":[4,7,1]");
    fetch_ok(server.address, "/export/profraw");
    server_stop(server);
    process_finish(slow, 0);
    cr_assert_eq(g_rmdir("temporary"), 0, "the export left files behind");
}
