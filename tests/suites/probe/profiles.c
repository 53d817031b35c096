#include "tests/suites/probe/client.h"
#include "tests/support/firmware.h"

TestSuite(profiles, .init = scratch_enter, .fini = scratch_leave);

static const char *profile_through(const char *spec, const char *elf, unsigned number)
{
    const char *store = text("--store=%u.db", number);
    run_ok(WORDS((PROFD), "--probe", spec, "--elf", elf, "--count", "1", store));
    run_ok(WORDS((PROFD), "export", "profraw", "-o", "out.profraw", store));
    return run_ok(WORDS("llvm-profdata-19", "show", "--all-functions", "--counts", "out.profraw"));
}

Test(profiles, are_the_same_through_every_probe_as_from_an_image_of_ram)
{
    const char *elf = FIRMWARE(.sources = WORDS("known_counts.c"));
    struct board *board = board_start(elf, (struct board_options){.probe = BOARD_STLINK_V3});
    board_command(board, "add-probe cmsis-dap-strict E661");
    board_run_to_rest(board);
    board_dump_ram(board, "ram.bin");
    const char *expected = profile_through("dump:ram.bin@0x20000000", elf, 0);
    assert_contains(expected, "Function count: 1\n");
    const char *const *specs = WORDS("stlink", "cmsis-dap", "openocd:stlink", "openocd:cmsis-dap");
    for (unsigned i = 0; specs[i]; i++)
        cr_assert_str_eq(profile_through(specs[i], elf, i + 1), expected, "%s", specs[i]);
    cr_assert_eq(board_counters(board).halts + board_counters(board).resets, 0);
    board_stop(board);
}
