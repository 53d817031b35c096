#include "tests/suites/agent/common.h"

#include <glib/gstdio.h>

TestSuite(init, .init = scratch_enter, .fini = scratch_leave);

#define INIT(...) WORDS((PROFD), "init", __VA_ARGS__)

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Test(init, writes_the_agent_and_a_second_run_touches_nothing)
{
    run_ok(INIT("a folder/profd"));
    cr_assert_str_eq(read_file("a folder/profd/profd/agent.h", NULL),
                     read_file(PROFD_SOURCE_DIR "/include/profd/agent.h", NULL));
    cr_assert(exists("a folder/profd/profd.cmake") && exists("a folder/profd/profd_agent.c"));
    cr_assert(!exists("a folder/profd/examples") && !exists("a folder/profd/protocol/unpacker.h"));

    GStatBuf before, after;
    cr_assert_eq(g_stat("a folder/profd/profd.ld", &before), 0);
    run_ok(INIT("a folder/profd"));
    cr_assert_eq(g_stat("a folder/profd/profd.ld", &after), 0);
    cr_assert_eq(before.st_ino, after.st_ino);
}

Test(init, keeps_a_changed_file_and_writes_nothing_unless_forced)
{
    run_ok(INIT("agent"));
    write_file("agent/profd.ld", "/* mine */\n", -1);
    cr_assert_eq(g_remove("agent/profd_agent.c"), 0);
    run_fails(INIT("agent"), 1, "changes of your own in profd.ld; add --force");
    cr_assert_str_eq(read_file("agent/profd.ld", NULL), "/* mine */\n");
    cr_assert(!exists("agent/profd_agent.c"));

    run_ok(INIT("agent", "--force"));
    assert_contains(read_file("agent/profd.ld", NULL), "> RAM");
}

Test(init, takes_line_ends_and_a_byte_order_mark_for_no_change)
{
    run_ok(INIT("agent", "--ram", "DTCM"));
    for (const char *const *path = WORDS("agent/profd.ld", "agent/.profd-init"); *path; path++) {
        g_autoptr(GString) saved = g_string_new(text("\xef\xbb\xbf%s", read_file(*path, NULL)));
        g_string_replace(saved, "\n", "\r\n", 0);
        write_file(*path, saved->str, -1);
    }
    run_ok(INIT("agent", "--flash", "ROM"));
    assert_contains(read_file("agent/profd.ld", NULL), "> DTCM");
    assert_contains(read_file("agent/profd.ld", NULL), "> ROM");
}

Test(init, updates_and_removes_what_an_earlier_release_wrote)
{
    cr_assert_eq(g_mkdir("agent", 0777), 0);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, "old\n", -1);
    write_file(
        "agent/.profd-init",
        text("[files]\nprofd_agent.c=%s\nprofd_gone.c=%s\nprofd_edited.c=%s\n../outside=%s\n", sum,
             sum, sum, sum),
        -1);
    for (const char *const *path = WORDS("agent/profd_agent.c", "agent/profd_gone.c", "outside");
         *path; path++)
        write_file(*path, "old\n", -1);
    write_file("agent/profd_edited.c", "mine\n", -1);

    run_fails(INIT("agent"), 0, "profd_edited.c is no longer part of the agent");
    assert_contains(read_file("agent/profd_agent.c", NULL), "profd_init");
    cr_assert(!exists("agent/profd_gone.c") && exists("agent/profd_edited.c") && exists("outside"));
}

Test(init, refuses_bad_names_and_places)
{
    run_fails(INIT("agent", "--ram", "RAM; }"), 2, "not a name in a linker script");
    cr_assert(!exists("agent"));
    write_file("file", "", 0);
    run_fails(INIT("file"), 1, "cannot make the folder file");
    run_fails(INIT(""), 2, "empty");
}
