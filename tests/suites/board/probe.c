#include "tests/suites/board/programs.h"

#define HLA "source [find interface/stlink.cfg]; source [find target/stm32f4x.cfg]"
#define DAP_DIRECT "source [find interface/stlink-dap.cfg]; transport select dapdirect_swd; "
#define CORTEX_M DAP_DIRECT "source [find target/stm32f4x.cfg]"
#define MEM_AP                                                                                     \
    DAP_DIRECT "swd newdap chip cpu -irlen 4; dap create chip.dap -chain-position chip.cpu; "      \
               "target create memory mem_ap -dap chip.dap -ap-num 0"
/* Lets an OpenOCD script drive the board. */
#define BOARD(line) "[exec $board --control $socket --send {" line "}]"
#define DO(line) "set _ " BOARD(line) "; "

TestSuite(probe, .init = scratch_enter, .fini = scratch_leave);

static const char *const *openocd(const char *setup, const char *script)
{
    static const char *words[] = {"openocd", "-c", NULL, NULL};
    words[2] = text("gdb_port disabled; tcl_port disabled; telnet_port disabled; set board {%s}; "
                    "set socket [glob .board????????]; %s; init; %s; shutdown",
                    VIRTUAL_BOARD, setup, script);
    return words;
}

static void assert_file_is_memory(struct board *board, const char *path, uint32_t address,
                                  size_t size)
{
    size_t file_size = 0;
    const char *bytes = read_file(path, &file_size);
    cr_assert_eq(file_size, size);
    cr_assert_arr_eq(bytes, board_peek(board, address, size), size);
}

static void check_stock_tools(enum board_probe probe, const char *version, uint64_t link_ns)
{
    struct board *board = START("races", .probe = probe);
    run_ok(openocd(MEM_AP, "dump_image ram 0x20000000 20000; dump_image flash 0x08000000 300"));
    assert_file_is_memory(board, "ram", BOARD_RAM, 20000);
    assert_file_is_memory(board, "flash", BOARD_FLASH, 300);
    board_assert_undisturbed(board, 0, 0);

    const char *report = run_ok(WORDS("st-info", "--probe", "--hot-plug"));
    assert_contains(report, version);
    assert_contains(report, BOARD_SERIAL);
    assert_contains(report, "0x0413");
    assert_contains(report, "1048576");

    struct outcome outcome =
        run(openocd(HLA, "dump_image odd 0x20000003 1002; poll off; " DO(
                             "clear-counters") "dump_image ram 0x20000000 65536; "
                                               "echo \"cost " BOARD("counter commands") " " BOARD(
                                                   "counter link_ns") ".\""));
    assert_contains(outcome.err, text("cost 32 %" G_GUINT64_FORMAT ".", link_ns));
    assert_file_is_memory(board, "odd", BOARD_RAM + 3, 1002);
    assert_file_is_memory(board, "ram", BOARD_RAM, 65536);
    struct board_counters counters = board_counters(board);
    cr_assert_eq(counters.violations + counters.unchecked_reads + counters.halts, 0);
    board_stop(board);
}

#define V2_NS (32 * 1000000 + 65536 * UINT64_C(18700))

Test(probe, stock_tools_accept_v2)
{
    check_stock_tools(BOARD_STLINK_V2, "V2J37S7", V2_NS);
}

Test(probe, stock_tools_accept_old_v2)
{
    check_stock_tools(BOARD_STLINK_V2_J24, "V2J24S4", V2_NS);
}

Test(probe, stock_tools_accept_v2_1)
{
    check_stock_tools(BOARD_STLINK_V2_1, "V2J37", V2_NS);
}

Test(probe, stock_tools_accept_v3)
{
    check_stock_tools(BOARD_STLINK_V3, "V3J7", 32 * 135000 + 65536 * 1560);
}

Test(probe, halts_resets_and_writes_are_counted)
{
    const char *setups[] = {HLA, CORTEX_M};
    for (unsigned i = 0; i < G_N_ELEMENTS(setups); i++) {
        struct board *board = START("races", .pace = BOARD_LINKED);
        run_ok(openocd(setups[i], "halt; resume"));
        struct board_counters counters = board_counters(board);
        cr_assert(counters.halts == 1 && counters.resets == 0);
        run_ok(openocd(setups[i], "reset"));
        cr_assert_gt(board_counters(board).resets, 0);
        cr_assert_eq(board_counters(board).violations, 0);
        board_stop(board);
    }

    struct board *board = START("races", 0);
    run_ok(openocd(MEM_AP, "mww 0x20001000 0x11223344 3; mwb 0x20001001 0xff"));
    size_t count = 0;
    const struct board_write *writes = board_writes(board, &count);
    struct board_write expected[] = {{0x20001000, 12}, {0x20001001, 1}};
    cr_assert_eq(count, 2);
    cr_assert_arr_eq(writes, expected, sizeof expected);
    cr_assert_eq(board_peek32(board, "0x20001000"), 0x1122ff44);
    board_stop(board);
}

static const uint32_t *read_row(struct board *board)
{
    run_ok(openocd(MEM_AP, text("dump_image row %#x 256", board_address(board, "row"))));
    return (const uint32_t *)read_file("row", NULL);
}

Test(probe, a_read_under_load_is_torn_and_repeatable)
{
    const uint32_t *rows[2];
    for (unsigned i = 0; i < 2; i++) {
        struct board *board = START("races", .pace = BOARD_LINKED);
        rows[i] = read_row(board);
        cr_assert_gt(rows[i][63], rows[i][0] + 5);
        board_set_pace(board, BOARD_PAUSED);
        const uint32_t *still = read_row(board);
        cr_assert_leq(still[0] - still[63], 1);
        board_stop(board);
    }
    cr_assert_arr_eq(rows[0], rows[1], 256);
}

Test(probe, a_reset_can_strike_in_the_middle_of_a_read)
{
    struct board *board = START("races", 0);
    board_run(board, 100000);
    board_after_bytes(board, 4 + 128, "reset; run-to main"); /* OpenOCD reads CPUID first */
    const uint32_t *row = read_row(board);
    cr_assert(row[31] > 0 && row[32] == 0);
    board_stop(board);
}

Test(probe, faults_strike_as_often_as_asked)
{
    struct board *board = START("races", 0);
    board_poke(board, BOARD_RAM, "\1\0\0\0\2\0\0\0", 8);
    struct outcome outcome =
        run(openocd(HLA,
                    "poll off; proc try {name {address 0x20000000}} {"
                    "if {[catch {read_memory $address 32 2} words]} {set words failed}; "
                    "puts -nonewline \"$name: $words, \"}; " DO(
                        "fail ap 2 1") "try before; try "
                                       "ap; try "
                                       "after; " DO(
                                           "fail "
                                           "wait "
                                           "0 2") "try wait; " DO("fail zeros 0 "
                                                                  "1") "try "
                                                                       "zeros; "
                                                                       "try "
                                                                       "unmapped "
                                                                       "0x2007fff"
                                                                       "c; " DO("fail timeout 0 1") "try timeout; try after; " DO(
                                                                           "power"
                                                                           " off") "try off; " DO("fail stall 0 1") "try stall; flush stdout"));
    cr_assert_str_eq(outcome.out,
                     "before: 0x1 0x2, ap: failed, after: 0x1 0x2, wait: 0x1 0x2, "
                     "zeros: 0x0 0x0, unmapped: failed, timeout: failed, "
                     "after: 0x1 0x2, off: failed, stall: failed, ",
                     "%s%s", outcome.out, outcome.err);
    board_stop(board);
}

Test(probe, spoiled_data_can_come_with_a_good_status)
{
    struct board *board = START("races", 0);
    const uint8_t *right = board_peek(board, BOARD_RAM, 64);
    run_ok(openocd(MEM_AP, DO("fail junk 0 1") "dump_image junk 0x20000000 64; " DO(
                               "fail short 0 1") "dump_image short 0x20000000 64"));
    cr_assert_arr_neq(read_file("junk", NULL), right, 4);
    cr_assert_arr_eq(read_file("short", NULL), right, 32);
    cr_assert_arr_neq(read_file("short", NULL), right, 64);
    board_stop(board);
}

Test(probe, commands_past_the_limits_are_violations)
{
    static const char *const cases[][2] = {
        {"2 0xf2 0x7f", "does not know the command f2 7f"},
        {"2 0xf2 0x62", "does not know the command f2 62"},
        {"4 0xf2 0x07 2 0 0 0x20 4 0", "32-bit transfer of 4 bytes at 0x20000002"},
        {"65 0xf2 0x0c 0 0 0 0x20 65 0", "8-bit transfer of 65 bytes"},
    };
    struct board *board = START("races", 0);
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_ok(openocd(MEM_AP, text("st-link cmd %s", cases[i][0])));
        cr_assert_eq(board_counters(board).violations, i + 1);
        assert_contains(board_command(board, "last-violation"), cases[i][1]);
    }
    cr_assert_eq(board_counters(board).unchecked_reads, 2);
    board_stop(board);
}

Test(probe, unplugging_fails_a_read_and_hides_the_probe)
{
    struct board *board = START("races", 0);
    board_after_bytes(board, 100, "unplug");
    cr_assert_neq(run(openocd(MEM_AP, "dump_image ram 0x20000000 4096")).status, 0);
    assert_contains(run(WORDS("st-info", "--probe", "--hot-plug")).out, "Found 0");
    board_replug(board);
    board_command(board, "add-probe stlink-v3 001122334455667788990011");
    assert_contains(run_ok(WORDS("st-info", "--probe", "--hot-plug")), "Found 2");
    board_stop(board);
}

/* Returns the SWO bytes that OpenOCD receives while the board runs `commands`. */
static const char *receive_swo(struct board *board, const char *commands, size_t *size)
{
    const char *script =
        "stm32f4x.tpiu configure -protocol uart -traceclk 1000000 -pin-freq 500000 "
        "-formatter 0 -output swo; stm32f4x.tpiu enable; echo listening; # and no";
    struct process *listener = process_start(openocd(HLA, script));
    process_await(listener, "listening");
    board_command(board, "%s; advance 10000", commands);
    AWAIT(read_file("swo", size) && *size);
    process_finish(listener, SIGTERM);
    return read_file("swo", size);
}

Test(probe, swo_carries_stimulus_writes_and_marks_overflow)
{
    static const char careful[] = "\x01\x11\x0a\x22\x33\x13\x44\x55\x66\x77";
    struct board *board = START("swo", 0);
    size_t size = 0;
    const char *bytes = receive_swo(board, "run-to-rest; advance 10000; run-to-rest", &size);
    cr_assert_arr_eq(bytes, careful, 10);
    unsigned words = 0;
    unsigned overflows = 0;
    for (size_t at = 10; at < size; at += bytes[at] == 0x70 ? 1 : 5) {
        cr_assert(bytes[at] == 0x03 || bytes[at] == 0x70);
        *(bytes[at] == 0x70 ? &overflows : &words) += 1;
    }
    cr_assert(words > 0 && overflows > 0);
    cr_assert_eq(words + board_counters(board).swo_dropped, 100);
    board_stop(board);
}

static uint64_t take_timestamp(const uint8_t **at)
{
    uint8_t byte = *(*at)++;
    uint64_t ticks = byte == 0xc0 ? 0 : byte >> 4;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = *(*at)++;
        ticks |= (uint64_t)(byte & 0x7f) << shift;
    }
    return ticks;
}

Test(probe, swo_timestamps_count_the_cycles_between_packets)
{
    struct board *board = START("swo", 0);
    size_t size = 0;
    const uint8_t *bytes = (const uint8_t *)receive_swo(board, "input 2; run-to-rest", &size);
    const struct board_capture *sent = board_captures(board, NULL);
    const uint8_t *at = bytes + 2;
    take_timestamp(&at);
    at += 3;
    cr_assert_eq(take_timestamp(&at), sent[1].cycle - sent[0].cycle);
    at += 5;
    cr_assert_eq(take_timestamp(&at), sent[2].cycle - sent[1].cycle);
    cr_assert_eq(at, bytes + size);
    board_stop(board);
}
