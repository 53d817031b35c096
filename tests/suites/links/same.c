#include "tests/suites/links/common.h"

TestSuite(same, .init = scratch_enter, .fini = scratch_leave);

#define EVERY_SPEC WORDS("stlink", "cmsis-dap", "openocd:stlink", "usb", SERIAL_SPEC)

Test(same, profile_comes_through_every_link)
{
    const char *elf = PLAIN_KNOWN_COUNTS;
    struct board *board = linked_board(elf);
    board_command(board, "add-probe cmsis-dap E661");
    run_main(board, 3, 0);
    board_dump_ram(board, "ram.bin");
    const char *expected = profile_through("dump:ram.bin@0x20000000", elf);
    assert_contains(expected, "Function count: 300\n");
    for (const char *const *spec = EVERY_SPEC; *spec; spec++)
        cr_assert_str_eq(profile_through(*spec, elf), expected, "%s", *spec);
    board_stop(board);
}
