#include "tests/support/rounds.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

TestSuite(control, .init = scratch_enter, .fini = scratch_leave);

Test(control, a_mark_names_any_text_but_what_would_be_read_as_another_point)
{
    const char *elf = PLAIN_ROUNDS;
    run_fails(WORDS(PROFD, "mark", "early"), 1, "no profd is recording");
    struct board *board = rounds_start(elf, 1);
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", elf));
    const char *name = "Knöpfchen \"1\"'); DROP TABLE mark; --";
    recording_mark(name);
    rounds_run(board, 2);
    recording_mark(name);
    rounds_run(board, 4);
    run_fails(WORDS(PROFD, "mark", "12"), 2, "snapshot number");
    run_fails(WORDS(PROFD, "mark", "5m"), 2, "an age");
    run_fails(WORDS(PROFD, "mark", "two\nlines"), 2, "one line");
    run_fails(WORDS(PROFD, "mark", ""), 2, "one line");
    recording_stop(recorder);
    board_stop(board);
    cr_assert_eq(exported_calls("tick", WORDS("--since", name)), 4, "the newest use counts");
}

Test(control, the_socket_is_its_owners_alone_and_works_in_a_deep_folder)
{
    struct board *board = rounds_start(PLAIN_ROUNDS, 1);
    g_autofree char *long_name = g_strnfill(200, 'd');
    cr_assert_eq(mkdir(long_name, 0777), 0);
    cr_assert_eq(chdir(long_name), 0);
    umask(0);
    struct process *recorder = recording_start(WORDS("--probe", "stlink"));
    struct stat status;
    cr_assert_eq(stat("profd.db-control", &status), 0);
    cr_assert_eq(status.st_mode, S_IFSOCK | 0600);
    cr_assert_eq(symlink("profd.db", "link.db"), 0);
    run_ok(WORDS(PROFD, "mark", "here", "--store", "link.db"));
    recording_stop(recorder);
    board_stop(board);
    cr_assert_not(g_file_test("profd.db-control", G_FILE_TEST_EXISTS));
}

Test(control, a_borrower_has_the_probe_to_itself_and_recording_resumes)
{
    const char *elf = PLAIN_ROUNDS;
    struct board *board = rounds_start(elf, 1);
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", elf));
    run_fails(WORDS(PROFD, "--probe", "stlink", "--count", "1", "--store", "other.db"), 1, "use");
    rounds_run(board, 10);
    run_ok(WORDS(PROFD, "borrow", "--", "openocd", "-f", "interface/stlink.cfg", "-f",
                 "target/stm32f4x.cfg", "-c",
                 "gdb_port disabled; tcl_port disabled; telnet_port disabled; init; reset; exit"));
    cr_assert_gt(board_counters(board).resets, 0);
    rounds_run(board, 100);
    run_fails(WORDS(PROFD, "borrow", "--", PROFD, "mark", "now"), 1, "lent out");
    cr_assert_eq(run(WORDS(PROFD, "borrow", "--", "sh", "-c", "kill -9 $PPID")).status, 137);
    recording_mark("back");
    recording_stop(recorder);
    board_stop(board);
    assert_contains(logged_text("gaps", 0, "cause"), "borrow");
    cr_assert_eq(exported_calls("tick", NULL), 111, "what ran before the reset was saved");
    cr_assert_eq(run(WORDS(PROFD, "borrow", "--", "sh", "-c", "exit 7")).status, 7);
}

Test(control, run_returns_the_status_of_its_command)
{
    struct board *board = rounds_start(PLAIN_ROUNDS, 1);
#define RUN PROFD, "run", "--probe", "stlink", "--"
    struct outcome outcome = run(WORDS(RUN, "sh", "-c", "echo \"$1\"; exit 3", "sh", "--elf"));
    cr_assert_eq(outcome.status, 3);
    cr_assert_str_eq(outcome.out, "--elf\n");
    cr_assert_str_eq(logged_text("marks", 0, "name"), "run-start");
    cr_assert_str_eq(logged_text("marks", 1, "name"), "run-end");
    run_fails(WORDS(RUN, "./no-such-program"), 127, "cannot run");
    struct process *sleeper = process_start(WORDS(RUN, "sh", "-c", "echo up >&2; exec sleep 500"));
    process_await(sleeper, "up\n");
    cr_assert_eq(process_finish(sleeper, SIGTERM).status, 128 + SIGTERM);
    cr_assert_str_eq(logged_text("marks", -1, "name"), "run-end");
    board_stop(board);
}

Test(control, run_tells_a_failed_capture_from_a_failed_command)
{
    struct board *board = rounds_start(PLAIN_ROUNDS, 1);
    cr_assert_eq(mkfifo("go", 0600), 0);
    struct process *runner = process_start(WORDS(RUN, "sh", "-c", "echo up >&2; cat go"));
    process_await(runner, "up\n");
    board_unplug(board);
    run_ok(WORDS("sh", "-c", ": >go"));
    struct outcome outcome = process_finish(runner, 0);
    cr_assert_eq(outcome.status, 125);
    assert_contains(outcome.err, "ended with status 0, but the recording ends in a gap");
    cr_assert_eq(run(WORDS(RUN, "touch", "ran")).status, 125);
    cr_assert_not(g_file_test("ran", G_FILE_TEST_EXISTS));
    board_stop(board);
}
