#include "tests/suites/board/programs.h"

TestSuite(core, .init = scratch_enter, .fini = scratch_leave);

Test(core, exceptions_nest_by_priority_and_wait_for_masks)
{
    struct board *board = START("nesting", 0);
    board_run_to_rest(board);
    const char *order = "BAabCc12AaCcAa3CcSsP4BbAaCc5";
    cr_assert_str_eq(board_output(board, NULL), order);

    board_run_to_rest(board); /* through the firmware's own reset */
    cr_assert_str_eq(board_output(board, NULL), text("%s%s", order, order));
    cr_assert_eq(board_counters(board).resets, 0);
    board_stop(board);
}

Test(core, preempted_tasks_keep_their_state)
{
    struct board *board = START("tasks", 0);
    board_run_to_rest(board);
    for (uint32_t task = 0; task < 2; task++) {
        uint32_t hash = task;
        for (uint32_t i = 0; i < 20000; i++)
            hash = hash & 4 ? hash * 33 + i : hash - (i ^ 0x5bd1e995);
        cr_assert_eq(board_peek32(board, text("results+%u", 4 * task)), hash);
    }
    cr_assert_gt(board_peek32(board, "switches"), 1000);
    board_stop(board);
}

Test(core, interrupts_split_adjacent_stores_and_fail_exclusive_ones)
{
    struct board *board = START("races", 0);
    board_run(board, 100000);
    cr_assert_eq(board_peek32(board, "failed_stores"), 0);
    board_interrupt_every(board, 0, 100);
    board_run(board, 1000000);
    cr_assert_gt(board_peek32(board, "split_pairs"), 0);
    cr_assert_gt(board_peek32(board, "failed_stores"), 0);
    uint64_t exceptions = board_counters(board).exceptions;
    cr_assert(exceptions > 9000 && exceptions < 11000);
    board_stop(board);
}

static uint64_t times_executed(struct board *board, const char *place)
{
    size_t count = 0;
    const struct board_executed *executed = board_executed(board, &count);
    uint32_t address = board_address(board, place);
    for (size_t i = 0; i < count; i++)
        if (executed[i].address == address)
            return executed[i].count;
    return 0;
}

Test(core, counts_every_instruction)
{
    struct board *board = START("timing", 0);
    board_run(board, 7);
    cr_assert_eq(board_counters(board).instructions, 7);
    cr_assert_eq(board_measure_call(board, "loop"), 52);
    board_run_to(board, "mask");
    cr_assert_eq(board_counters(board).longest_masked, 0);
    cr_assert_eq(board_run_to(board, "mask+10"), 5);
    board_run_to_rest(board);
    cr_assert_eq(board_counters(board).longest_masked, 4);
    cr_assert_eq(times_executed(board, "loop"), 1);
    cr_assert_eq(times_executed(board, "loop+6"), 10);
    cr_assert_eq(times_executed(board, "SysTick_Handler"), 0);
    board_stop(board);
}

Test(core, cycle_counter_and_captures_are_exact)
{
    struct board *board = START("timing", 0);
    board_run_to_rest(board);
    cr_assert_eq(board_peek32(board, "cycles_counted"), 5);
    size_t count = 0;
    const struct board_capture *captures = board_captures(board, &count);
    cr_assert_eq(count, 3);
    uint64_t first = captures[0].cycle;
    struct board_capture expected[] = {
        {first, 0x78, 1}, {first + 2, 0x5678, 2}, {first + 3, 0x12345678, 4}};
    cr_assert_arr_eq(captures, expected, sizeof expected);
    cr_assert_eq(board_peek32(board, "0xe000101c") >> 20, BOARD_FLASH >> 20);
    board_stop(board);

    board = START("timing", .no_dwt_counters = true);
    board_run_to_rest(board);
    cr_assert_eq(board_peek32(board, "cycles_counted"), 0);
    cr_assert_eq(board_peek32(board, "0xe000101c"), 0);
    cr_assert(board_peek32(board, "0xe0001000") & 1U << 25);
    board_stop(board);
}

Test(core, systick_keeps_time_in_sleep_but_not_at_rest)
{
    struct board *board = START("timing", .clock_hz = 10000000);
    board_run_to_rest(board);
    board_advance(board, 1000000);
    cr_assert_eq(board_peek32(board, "ticks"), 0);
    board_resume(board);
    board_advance(board, 10000500);
    cr_assert_eq(board_peek32(board, "ticks"), 10000);
    cr_assert_lt(board_counters(board).instructions, 200000);
    board_stop(board);
}

Test(core, ram_outlasts_a_reset_but_not_the_power)
{
    const uint32_t spare = BOARD_RAM + 0x10000;
    struct board *board = START("races", .seed = 1);
    const uint8_t *junk = board_peek(board, spare, 64);
    cr_assert_arr_neq(junk, junk + 32, 32);
    board_poke(board, spare, "kept", 4);
    board_reset(board);
    board_reflash(board, PROGRAM("timing"));
    board_run_to_rest(board);
    cr_assert_arr_eq(board_peek(board, spare, 4), "kept", 4);
    board_power_cycle(board);
    cr_assert_arr_neq(board_peek(board, spare, 4), "kept", 4);
    board_stop(board);

    board = START("races", .seed = 1);
    cr_assert_arr_eq(board_peek(board, spare, 64), junk, 64);
    board_stop(board);
}

Test(core, a_script_gets_answers_errors_and_its_status)
{
    const char *elf = PROGRAM("timing");
    const char *script =
        "$0 --send 'run 7; counter instructions'; $0 --send 'input 1; run 999'; exit 5";
    const char *program = VIRTUAL_BOARD;
    struct outcome outcome =
        run(WORDS(program, "--pace", "paused", elf, "--", "sh", "-c", script, program));
    cr_assert_eq(outcome.status, 5, "%s", outcome.err);
    cr_assert_str_eq(outcome.out, "7\n");
    assert_contains(outcome.err, "the core crashed: bad access to 0x30000000");
    run_fails(WORDS(program, "--first", "run-to nowhere", elf), 1, "no symbol nowhere");
    run_fails(WORDS(program, program), 1, "not an ELF file for Arm");
}

Test(core, runs_freely_by_the_wall_clock)
{
    struct board *board = START("races", .pace = BOARD_FREE);
    AWAIT(board_counters(board).instructions > 20000);
    board_stop(board);
}
