/* The link time of a snapshot, beside that of OpenOCD's dump_image, by the board's model. */
#include "tests/suites/proof/trial.h"

TestSuite(costs, .init = scratch_enter, .fini = scratch_leave);

#define STEADY_SNAPSHOTS 6

static double link_time(struct board *board)
{
    double time = (double)board_counters(board).link_ns;
    board_clear_counters(board);
    return time;
}

static double openocd_time(struct board *board, const char *commands)
{
    run_ok(WORDS("openocd", "-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled",
                 "-f", "interface/stlink.cfg", "-f", "target/stm32f4x.cfg", "-c",
                 text("init; poll off; %s; shutdown", commands)));
    return link_time(board);
}

/* Differences leave out attaching, and the thorough first and last snapshots. */
static void assert_cost(enum board_probe probe)
{
    const char *elf = load_firmware(CLANG, "-Os", "coverage", false);
    struct board *board = load_start(elf, probe, LOAD_TASKS | LOAD_REPEAT, 5);
    board_run(board, 8000000);
    record(elf, LIVE_STORE, 1);
    struct result result = result_open(LIVE_STORE, NULL, NULL);
    struct region region = result.counts->model->layout.regions[0];
    result_close(result);

    board_set_pace(board, BOARD_PAUSED);
    link_time(board);
    double dump = openocd_time(
        board, text("dump_image counters %#x %u", (unsigned)region.address, region.size));
    dump -= openocd_time(board, "echo none");
    board_set_pace(board, BOARD_LINKED);
    for (unsigned guided = 0; guided < 2; guided++) {
        record(guided ? elf : NULL, text("long%u.db", guided), 2 + STEADY_SNAPSHOTS);
        double time = link_time(board);
        record(guided ? elf : NULL, text("short%u.db", guided), 2);
        double ratio = (time - link_time(board)) / STEADY_SNAPSHOTS / dump;
        cr_log_info("%u bytes, %s the ELF: %.2f times dump_image", region.size,
                    guided ? "with" : "without", ratio);
        cr_expect(ratio > 1 && ratio <= 1.5);
    }
    board_stop(board);
}

Test(costs, a_steady_snapshot_takes_at_most_half_as_long_again_as_openocd_on_a_v2)
{
    assert_cost(BOARD_STLINK_V2);
}

Test(costs, a_steady_snapshot_takes_at_most_half_as_long_again_as_openocd_on_a_v3)
{
    assert_cost(BOARD_STLINK_V3);
}
