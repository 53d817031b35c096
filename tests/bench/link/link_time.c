/* The link time of a steady snapshot, beside real OpenOCD's dump_image on the same board. */
#include "tests/bench/link/workloads.h"

#include <criterion/criterion.h>

TestSuite(link_time, .init = scratch_enter, .fini = scratch_leave);

#define WARM_UP 4
#define MEASURED 8
/* Six rounds of work and a bit, so that snapshots meet the firmware at every point of its cycle. */
#define BETWEEN_US 306250

static uint64_t openocd_ns(const struct bench *bench, const char *commands)
{
    board_clear_counters(bench->board);
    run_ok(WORDS("openocd", "-f", "interface/stlink.cfg", "-f", "target/stm32f4x.cfg", "-c",
                 "gdb_port disabled; tcl_port disabled; telnet_port disabled; init; poll off", "-c",
                 commands, "-c", "exit"));
    return board_counters(bench->board).link_ns;
}

/* The difference leaves out OpenOCD's start-up. */
static double dump_ms(const struct bench *bench)
{
    const char *dump =
        text("dump_image dump.bin %#lx %u;", bench->counters.address, bench->counters.size);
    board_set_pace(bench->board, BOARD_PAUSED);
    openocd_ns(bench, dump);
    uint64_t once = openocd_ns(bench, dump), twice = openocd_ns(bench, text("%s%s", dump, dump));
    board_set_pace(bench->board, BOARD_LINKED);
    return (double)(twice - once) / 1e6;
}

static double snapshot_ms(struct bench *bench, bool give_elf)
{
    uint64_t total = 0;
    bench_attach(bench, give_elf);
    for (int i = 0; i < WARM_UP + MEASURED; i++)
        total = (i > WARM_UP ? total : 0) + bench_snapshot(bench, BETWEEN_US);
    bench_detach(bench);
    return (double)total / MEASURED / 1e6;
}

static void measure(enum workload workload)
{
    for (int fast = 0; fast <= 1; fast++) {
        g_autoptr(GString) row = g_string_new(NULL);
        for (int polls = 1; polls >= 0; polls--) {
            struct bench bench =
                bench_start(workload, polls, fast ? BOARD_STLINK_V3 : BOARD_STLINK_V2);
            double dump = dump_ms(&bench);
            if (polls)
                g_string_printf(row, "| %s | %.1f KiB | %s | %.1f ms", bench.name,
                                bench.counters.size / 1024.0, fast ? "V3" : "V2", dump);
            for (int give_elf = 1; give_elf >= 0; give_elf--)
                g_string_append_printf(row, " | %.2f", snapshot_ms(&bench, give_elf) / dump);
            board_stop(bench.board);
        }
        g_print("%s |\n", row->str);
    }
}

Test(link_time, a_small)
{
    g_print("| Program | Counters | ST-Link | dump_image | Polling | Polling, no ELF | Plain "
            "| Plain, no ELF |\n");
    measure(WORKLOAD_TEXT);
}

Test(link_time, b_medium)
{
    measure(WORKLOAD_GRAPHICS);
}

Test(link_time, c_large)
{
    measure(WORKLOAD_SCRIPT);
}
