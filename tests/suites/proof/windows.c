/* Windows, boots, and proofs that must outlast the snapshots that an export replays. */
#include "daemon/store/database.h"
#include "tests/suites/proof/trial.h"

TestSuite(windows, .init = scratch_enter, .fini = scratch_leave);

static const char *shared_firmware(const char *compiler)
{
    return FIRMWARE(.sources = WORDS("load/shared.c"), .compiler = compiler);
}

static struct board *start(const char *elf)
{
    struct board *board = board_start(elf, (struct board_options){.pace = BOARD_LINKED});
    board_run_to(board, "shared");
    return board;
}

/* Leaves the core at the entry of shared(). */
static void take_else(struct board *board, unsigned times)
{
    board_run_to(board, "shared");
    board_poke32(board, "absent", 1);
    for (unsigned i = 0; i < times; i++)
        board_run_to(board, "shared");
    board_poke32(board, "absent", 0);
}

static void record_at_rest(struct board *board, const char *elf)
{
    board_set_input(board, 1);
    board_run_to_rest(board);
    record(elf, LIVE_STORE, 1);
    board_set_input(board, 0);
    board_resume(board);
}

static uint64_t exported(const char *comment, const char *const *options)
{
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, options);
    return report_line(report, "shared.c", comment);
}

static void assert_windows(const char *compiler)
{
    const char *elf = shared_firmware(compiler);
    struct board *board = start(elf);
    take_else(board, 100);
    record(elf, LIVE_STORE, 8);
    record_at_rest(board, elf);
    take_else(board, 1);
    record_at_rest(board, elf);
    board_reset(board);
    take_else(board, 2);
    record_at_rest(board, elf);
    board_stop(board);

    for (unsigned since = 1; since < 8; since += 3)
        cr_expect_eq(exported("else", WORDS("--since", text("%u", since), "--until", "8")), 0);
    cr_expect_gt(exported("then", WORDS("--since", "4", "--until", "5")), 0);
    cr_expect_eq(exported("else", WORDS("--until", "9")), 100);
    cr_expect_eq(exported("else", WORDS("--since", "9", "--until", "10")), 1);
    cr_expect_eq(exported("else", NULL), 103);
}

Test(windows, show_only_what_ran_in_them_and_are_exact_between_rests_with_clang)
{
    assert_windows(CLANG);
}

Test(windows, show_only_what_ran_in_them_and_are_exact_between_rests_with_gcc)
{
    assert_windows(ARM_GCC);
}

Test(windows, a_proof_from_the_middle_of_a_long_boot_carries_forward)
{
    const char *elf = shared_firmware(CLANG);
    struct board *board = start(elf);
    record(elf, LIVE_STORE, 20);
    take_else(board, 1);
    record_at_rest(board, elf);
    record(elf, LIVE_STORE, 100);
    board_stop(board);
    cr_assert_gt(exported("else", NULL), 0);
    cr_assert_eq(exported("else", WORDS("--until", "14")), 0);

    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(LIVE_STORE, STORE_RECORD, &error);
    cr_assert(store && query_script(store, "DELETE FROM proof", &error));
    cr_assert_eq(exported("else", NULL), 0, "the export replays too much");
}

static void assert_windows_under_load(const char *compiler)
{
    const char *elf = load_firmware(compiler, "-Os", "coverage", false);
    struct board *board = load_start(elf, BOARD_STLINK_V2, LOAD_TASKS, 3);
    board_run(board, 6000000);
    record(elf, LIVE_STORE, 12);
    load_stop(board, elf);
    board_stop(board);
    struct result rest = result_open(REST_STORE, NULL, NULL);
    for (unsigned since = 1; since < 12; since += 2) {
        struct result window =
            result_open(LIVE_STORE, text("%u", since), text("%u", MIN(2 * since, 12)));
        cr_expect_eq(count_lies(window.counts->model, window.counts->image, rest.counts->image), 0);
        result_close(window);
    }
    result_close(rest);
    g_autoptr(GHashTable) report = stock_report(LIVE_STORE, WORDS("--since", "2"));
    g_autoptr(GHashTable) truth = stock_report(REST_STORE, NULL);
    assert_no_lie(report, truth, compiler);
    cr_assert_gt(lines_shown(report, truth), 85);
}

Test(windows, under_load_show_nothing_false_or_negative)
{
    assert_windows_under_load(CLANG);
    assert_windows_under_load(ARM_GCC);
}
