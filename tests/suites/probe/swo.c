#include "probe/bytes.h"
#include "tests/suites/probe/client.h"
#include "tests/support/firmware.h"

#include <criterion/parameterized.h>

enum {
    CLOCK_HZ = 1000000,
    PACKET_SIZE = 5,
    WORD_ON_PORT_0 = 0x03,
};

TestSuite(swo, .init = scratch_enter, .fini = scratch_leave);

struct receiver {
    enum board_probe probe;
    char spec[16];
};

static void send_words(struct board *board, uint32_t count)
{
    board_set_input(board, count);
    board_command(board, "run-to-rest; advance 1000");
}

/* Returns whether an overflow was reported. */
static bool assert_fetches(struct client *client, uint32_t first_word, size_t size)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool overflowed = false;
    for (int64_t since = g_get_monotonic_time(); bytes->len < size; await_step(since, "SWO")) {
        struct answer answer = assert_ok(client_swo_fetch(client));
        g_byte_array_append(bytes, answer.bytes, (unsigned)answer.size);
        overflowed |= answer.overflowed;
    }
    cr_assert_eq(bytes->len, size);
    for (size_t i = 0; i < size / PACKET_SIZE; i++) {
        cr_assert_eq(bytes->data[PACKET_SIZE * i], WORD_ON_PORT_0);
        cr_assert_eq(load_le32(bytes->data + PACKET_SIZE * i + 1), first_word + i);
    }
    return overflowed;
}

ParameterizedTestParameters(swo, delivers_every_byte_or_tells_of_the_loss)
{
    static struct receiver receivers[] = {
        {BOARD_STLINK_V2, "stlink"}, {BOARD_STLINK_V3, "stlink"}, {BOARD_STLINK_V2_1, "openocd"}};
    return cr_make_param_array(struct receiver, receivers, G_N_ELEMENTS(receivers));
}

ParameterizedTest(struct receiver *receiver, swo, delivers_every_byte_or_tells_of_the_loss)
{
    struct board *board =
        board_start(FIRMWARE(.sources = WORDS("itm_words.c"), .mode = "none", .no_agent = true),
                    (struct board_options){.probe = receiver->probe, .clock_hz = CLOCK_HZ});
    board_run_to_rest(board);
    struct client *client = client_start();
    assert_ok(client_open(client, receiver->spec));
    assert_error(client_swo_start(client, 50000000, 100000000), PROBE_ERROR_UNSUPPORTED,
                 "cannot receive SWO");
    assert_ok(client_swo_start(client, CLOCK_HZ, CLOCK_HZ));
    cr_assert_eq(assert_ok(client_swo_fetch(client)).size, 0);

    send_words(board, 700);
    assert_reads(client, board, BOARD_RAM + 4096, 9000);
    cr_assert(!assert_fetches(client, 0, 700 * PACKET_SIZE));
    cr_assert_eq(board_counters(board).swo_overruns, 0);
    send_words(board, 1000);
    cr_assert(assert_fetches(client, 700, 4096));
    cr_assert_gt(board_counters(board).swo_overruns, 0);

    assert_ok(client_swo_stop(client));
    send_words(board, 10);
    cr_assert_eq(assert_ok(client_swo_fetch(client)).size, 0);
    assert_ok(client_swo_start(client, CLOCK_HZ, CLOCK_HZ));
    send_words(board, 3);
    cr_assert(!assert_fetches(client, 1710, 3 * PACKET_SIZE));
    client_stop(client);

    board_assert_undisturbed(board, 0xe0040000,
                             g_str_equal(receiver->spec, "openocd") ? 0x1000 : 0);
    board_stop(board);
}
