/* Calls in progress and lost increments, which make even a dump of one instant wrong. */
#include "tests/suites/proof/trial.h"

#include <glib/gstdio.h>

TestSuite(open_calls, .init = scratch_enter, .fini = scratch_leave);

/* More than it takes for a function that stands still to count as finished. */
#define SNAPSHOTS 8

static struct board *start(const char *elf, uint32_t input)
{
    g_unlink(LIVE_STORE);
    struct board *board =
        board_start(elf, (struct board_options){.pace = BOARD_LINKED, .clock_hz = 4000000});
    board_set_input(board, input);
    board_run(board, 100000);
    return board;
}

static void assert_blocked_task(const char *compiler, const char *optimization, const char *variant,
                                uint32_t events)
{
    g_auto(GStrv) flags = g_strsplit(variant, " ", -1);
    const char *elf =
        FIRMWARE(.sources = WORDS("load/blocked.c"), .compiler = compiler,
                 .optimization = optimization, .compile_flags = (const char *const *)flags);
    struct board *board = start(elf, events);
    record(elf, LIVE_STORE, SNAPSHOTS);
    board_stop(board);
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, NULL);
    const char *context = text("%s %s %s, %u events", compiler, optimization, variant, events);
    cr_expect_eq(report_line(report, "blocked.c", "else"), 0, "%s", context);
    cr_expect_eq(report_line(report, "blocked.c", "then"), events, "%s", context);
    cr_expect_eq(report_line(report, "blocked.c", "start-up"), 1, "%s", context);
}

static void assert_blocked_tasks(const char *compiler, const char *variant)
{
    assert_blocked_task(compiler, "-O0", variant, 0);
    assert_blocked_task(compiler, "-Os", variant, 0);
    assert_blocked_task(compiler, "-O2", variant, 30);
}

Test(open_calls, a_sleeping_task_shows_neither_branch)
{
    assert_blocked_tasks(CLANG, "-DSLEEP");
    assert_blocked_tasks(ARM_GCC, "-DSLEEP");
}

Test(open_calls, a_spinning_task_shows_neither_branch)
{
    assert_blocked_tasks(CLANG, "-DSPIN");
    assert_blocked_tasks(ARM_GCC, "-DSPIN");
    assert_blocked_task("clang-14", "-Os", "-DSPIN", 0);
    assert_blocked_task("clang-22", "-Os", "-DSPIN", 3);
}

Test(open_calls, a_task_asleep_in_a_function_that_can_return_shows_neither_branch)
{
    assert_blocked_tasks(CLANG, "-DHELPER");
    assert_blocked_task(ARM_GCC, "-O2", "-DHELPER", 0);
}

Test(open_calls, a_task_that_spins_below_a_function_that_can_return_shows_neither_branch)
{
    assert_blocked_tasks(CLANG, "-DHELPER -DSPIN");
    assert_blocked_task(ARM_GCC, "-Os", "-DHELPER -DSPIN", 0);
}

Test(open_calls, the_export_says_how_much_is_undecided)
{
    const char *elf =
        FIRMWARE(.sources = WORDS("load/blocked.c"), .compile_flags = WORDS("-DSLEEP"));
    struct board *board = start(elf, 30);
    record(elf, LIVE_STORE, 1);
    board_stop(board);
    struct outcome outcome = run(WORDS(PROFD, "export", "profraw", "-o", "board.profraw"));
    cr_assert_eq(outcome.status, 0);
    assert_contains(outcome.err, "undecided regions: 1;");
}

Test(open_calls, deep_recursion_shows_no_false_branch)
{
    const char *elf = FIRMWARE(.sources = WORDS("load/nested.c"));
    struct board *board = start(elf, 0);
    record(elf, LIVE_STORE, SNAPSHOTS);
    board_stop(board);
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, NULL);
    cr_assert_gt(report_line(report, "nested.c", "then"), 0);
    cr_assert_eq(report_line(report, "nested.c", "else"), 0);
}

Test(open_calls, a_function_shared_with_an_interrupt_shows_no_false_branch_with_clang)
{
    const char *elf = FIRMWARE(.sources = WORDS("load/shared.c"));
    struct board *board = start(elf, 0);
    board_interrupt_every(board, 0, 300);
    record(elf, LIVE_STORE, SNAPSHOTS);
    board_set_input(board, 1);
    board_run_to_rest(board);
    record(elf, LIVE_STORE, 1);
    cr_assert_gt(board_counters(board).exceptions, 500);
    board_stop(board);
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, NULL);
    cr_assert_eq(report_line(report, "shared.c", "else"), 0);
    cr_assert_eq(report_line(report, "shared.c", "second else"), 0);
    cr_assert_gt(report_line(report, "shared.c", "then"), 1000);
    cr_assert_eq(report_line(report, "shared.c", "second then"),
                 report_line(report, "shared.c", "then"));
}

/* As if the entry and the second `then` had lost increments: one else is -100, the other 200. */
Test(open_calls, counters_that_contradict_each_other_leave_derived_counts_undecided)
{
    const char *elf = FIRMWARE(.sources = WORDS("load/shared.c"));
    struct board *board = start(elf, 0);
    board_set_input(board, 1);
    board_run_to_rest(board);
    record(elf, REST_STORE, 1);
    struct result rest = result_open(REST_STORE, NULL, NULL);
    const struct model_function *shared = model_function_at(rest.counts->model, 0);
    while (!g_str_has_suffix(shared->name, "shared"))
        shared++;
    const uint64_t counters[] = {900, 1000, 700};
    board_poke(board, (uint32_t)rest.counts->model->layout.regions[0].address + shared->offset,
               counters, sizeof counters);
    result_close(rest);
    record(elf, LIVE_STORE, 1);
    board_stop(board);
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, NULL);
    cr_assert_eq(report_line(report, "shared.c", "else"), 0);
    cr_assert_eq(report_line(report, "shared.c", "second else"), 0);
    cr_assert_eq(report_line(report, "shared.c", "then"), 700);
    assert_contains(run(WORDS(PROFD, "export", "lcov", "-o", "-")).err,
                    "contradict each other: 1, such as shared.c:shared;");
}
