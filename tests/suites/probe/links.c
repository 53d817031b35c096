/* What every way to a live target must do. */
#include "tests/suites/probe/client.h"

#include <criterion/parameterized.h>

#define CORTEX_M7 "--cpuid=0x411fc272"
#define HPROT_CACHEABLE (1U << 27)

TestSuite(links, .init = scratch_enter, .fini = scratch_leave);

struct link {
    enum board_probe probe;
    char spec[16];
    unsigned commands_for_64_kib; /* at most */
    unsigned clock_khz;           /* when 1000 is asked for */
};

static struct criterion_test_params all_links(void)
{
    static struct link links[] = {
        {BOARD_STLINK_V2, "stlink", 22, 950},
        {BOARD_STLINK_V2_1, "stlink", 22, 950},
        {BOARD_STLINK_V3, "stlink", 22, 1000},
        {BOARD_CMSIS_DAP, "cmsis-dap", 66, 1000},
        {BOARD_CMSIS_DAP_STRICT, "cmsis-dap", 1100, 1000},
        {BOARD_STLINK_V2, "openocd", 200, 950},
        {BOARD_CMSIS_DAP, "openocd", 128, 1000},
    };
    return cr_make_param_array(struct link, links, G_N_ELEMENTS(links));
}

static bool is_direct(const struct link *link)
{
    return !g_str_equal(link->spec, "openocd");
}

ParameterizedTestParameters(links, read_and_write_exactly_what_is_asked)
{
    return all_links();
}

ParameterizedTest(struct link *link, links, read_and_write_exactly_what_is_asked)
{
    struct board *board = start_board((struct board_options){.probe = link->probe});
    struct client *client = client_start();
    assert_ok(client_open(client, link->spec));

    struct board_counters before = board_counters(board);
    assert_reads(client, board, BOARD_RAM, 65536);
    struct board_counters after = board_counters(board);
    cr_assert_leq(after.commands - before.commands, link->commands_for_64_kib, "%lu commands",
                  after.commands - before.commands);
    cr_assert_eq(after.bytes_read - before.bytes_read, 65536);

    g_autoptr(GRand) random = g_rand_new_with_seed(link->probe);
    for (int i = 0; i < 30; i++)
        assert_reads(client, board, BOARD_RAM + (uint32_t)g_rand_int_range(random, 0, 20000),
                     (size_t)g_rand_int_range(random, 1, i % 5 ? 12 : 7000));
    assert_ok(client_read(client, BOARD_RAM, 0));
    board_assert_undisturbed(board, 0, 0);

    uint32_t address = BOARD_RAM + 4092;
    const uint8_t *pattern = board_peek(board, BOARD_RAM + 100000, 6400);
    assert_ok(client_write(client, address, pattern, 6400));
    cr_assert(memcmp(board_peek(board, address, 6400), pattern, 6400) == 0);

    assert_error(client_read(client, NO_MEMORY, 64), PROBE_ERROR_FAULT, "64 bytes at 0x60000000");
    assert_error(client_read(client, BOARD_RAM + 512 * 1024 - 2000, 2004), PROBE_ERROR_FAULT,
                 "cannot read");
    assert_error(client_read(client, UINT32_MAX, 2), PROBE_ERROR_FAULT, "past the last address");
    assert_reads(client, board, BOARD_RAM, 64);

    client_stop(client);
    board_assert_undisturbed(board, address, 6400);
    cr_assert_eq(board_counters(board).unchecked_reads, 0);
    board_stop(board);
}

ParameterizedTestParameters(links, take_an_access_port_and_a_clock_and_see_the_cache)
{
    return all_links();
}

ParameterizedTest(struct link *link, links, take_an_access_port_and_a_clock_and_see_the_cache)
{
    struct board *board = start_board((struct board_options){
        .probe = link->probe, .arguments = WORDS("--access-port=2", CORTEX_M7)});
    struct client *client = client_start();
    assert_error(client_open(client, link->spec), PROBE_ERROR_UNAVAILABLE, "access port 0");
    assert_ok(client_open_with(
        client, (struct probe_options){.spec = link->spec, .access_port = 2, .clock_khz = 1000}));
    assert_reads(client, board, BOARD_RAM, 2000);
    cr_assert_eq(board_counters(board).swd_khz, link->clock_khz);
    cr_assert(board_counters(board).csw & HPROT_CACHEABLE);
    client_stop(client);
    board_assert_undisturbed(board, 0, 0);
    board_stop(board);
}

Test(links, refuse_firmware_that_would_read_past_the_cache)
{
    struct board *board = start_board(
        (struct board_options){.probe = BOARD_STLINK_V2_J24, .arguments = WORDS(CORTEX_M7)});
    struct client *client = client_start();
    assert_error(client_open(client, "stlink"), PROBE_ERROR_UNSUPPORTED,
                 "Cortex-M7; update its firmware");
    client_stop(client);
    board_stop(board);
}

static void assert_lost_until_reopened(struct client *client, const char *message)
{
    assert_error(client_read(client, BOARD_RAM, 20000), PROBE_ERROR_LOST, message);
    assert_error(client_read(client, BOARD_RAM, 4), PROBE_ERROR_LOST, message);
    client_close(client);
}

ParameterizedTestParameters(links, come_back_after_an_unplug_and_a_power_cut)
{
    return all_links();
}

ParameterizedTest(struct link *link, links, come_back_after_an_unplug_and_a_power_cut)
{
    struct board *board = start_board((struct board_options){.probe = link->probe});
    struct client *client = client_start();
    assert_ok(client_open(client, link->spec));
    board_after_bytes(board, 9000, "unplug");
    assert_lost_until_reopened(client, is_direct(link) ? "unplugged" : "lost the probe");
    assert_error(client_open(client, link->spec), PROBE_ERROR_UNAVAILABLE, "is plugged in");
    board_replug(board);
    assert_ok(client_open(client, link->spec));

    board_after_bytes(board, 9000, "power off");
    assert_lost_until_reopened(client, "target");
    assert_error(client_open(client, link->spec), PROBE_ERROR_UNAVAILABLE, "board's power");
    board_set_power(board, true);
    assert_ok(client_open(client, link->spec));
    assert_reads(client, board, BOARD_RAM, 2000);
    client_stop(client);
    board_assert_undisturbed(board, 0, 0);
    board_stop(board);
}

static struct criterion_test_params direct_links(void)
{
    static struct link links[] = {{.probe = BOARD_STLINK_V2_1, .spec = "stlink"},
                                  {.probe = BOARD_CMSIS_DAP, .spec = "cmsis-dap"}};
    return cr_make_param_array(struct link, links, G_N_ELEMENTS(links));
}

ParameterizedTestParameters(links, retry_a_wait_and_report_a_fault)
{
    return direct_links();
}

ParameterizedTest(struct link *link, links, retry_a_wait_and_report_a_fault)
{
    struct board *board = start_board((struct board_options){.probe = link->probe});
    struct client *client = client_start();
    assert_ok(client_open(client, link->spec));
    const uint8_t *pattern = board_peek(board, BOARD_RAM + 100000, 13000);
    for (unsigned after = 0; after < 5; after++) {
        board_fail(board, BOARD_FAULT_WAIT, after, 3);
        assert_reads(client, board, BOARD_RAM + 8, 20000);
        board_fail(board, BOARD_FAULT_AP, after, 1);
        assert_error(client_read(client, BOARD_RAM, 20000), PROBE_ERROR_FAULT, "refused");
        board_fail(board, BOARD_FAULT_AP, after, 1);
        assert_error(client_write(client, BOARD_RAM, pattern, 13000), PROBE_ERROR_FAULT,
                     "cannot write");
    }
    board_fail(board, BOARD_FAULT_WAIT, 2, 2);
    assert_ok(client_write(client, BOARD_RAM, pattern, 13000));
    cr_assert(memcmp(board_peek(board, BOARD_RAM, 13000), pattern, 13000) == 0);

    board_fail(board, BOARD_FAULT_WAIT, 0, 1000);
    assert_error(client_read(client, BOARD_RAM, 4), PROBE_ERROR_FAULT, "stays busy");
    board_fail(board, BOARD_FAULT_WAIT, 0, 0);
    assert_reads(client, board, BOARD_RAM, 4);
    client_stop(client);
    board_assert_undisturbed(board, BOARD_RAM, 13000);
    board_stop(board);
}

ParameterizedTestParameters(links, never_pass_a_spoilt_reply_as_data)
{
    return direct_links();
}

ParameterizedTest(struct link *link, links, never_pass_a_spoilt_reply_as_data)
{
    static const struct {
        enum board_fault fault;
        unsigned after;
        const char *message;
    } cases[] = {
        {BOARD_FAULT_SHORT, 0, " sent "},  {BOARD_FAULT_SHORT, 1, " sent "},
        {BOARD_FAULT_STALL, 0, "stalled"}, {BOARD_FAULT_STALL, 3, "stalled"},
        {BOARD_FAULT_TIMEOUT, 2, ""},
    };
    struct board *board = start_board((struct board_options){.probe = link->probe});
    struct client *client = client_start();
    assert_ok(client_open(client, link->spec));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        board_fail(board, cases[i].fault, cases[i].after, 1);
        assert_lost_until_reopened(client, cases[i].message);
        assert_ok(client_open(client, link->spec));
        assert_reads(client, board, BOARD_RAM + 400, 7000);
    }
    client_stop(client);
    board_assert_undisturbed(board, 0, 0);
    board_stop(board);
}

ParameterizedTestParameters(links, close_cleanly_wherever_opening_fails)
{
    return direct_links();
}

ParameterizedTest(struct link *link, links, close_cleanly_wherever_opening_fails)
{
    struct board *board = start_board((struct board_options){.probe = link->probe});
    struct client *client = client_start();
    unsigned after = 0;
    for (;; after++) {
        board_fail(board, BOARD_FAULT_STALL, after, 3); /* the first command is tried thrice */
        struct answer answer = client_open(client, link->spec);
        if (!answer.failed)
            break;
        assert_error(answer, PROBE_ERROR_UNAVAILABLE, "stalled");
    }
    cr_assert_geq(after, 8);
    client_stop(client);
    board_assert_undisturbed(board, 0, 0);
    board_stop(board);
}
