#include "tests/suites/probe/client.h"

#include "tests/support/firmware.h"

#define DATA_FILE "probe-data"

struct client {
    GSubprocess *driver;
    GDataInputStream *answers;
    bool open;
};

struct board *start_board(struct board_options options)
{
    return board_start(FIRMWARE(.sources = WORDS("superloop.c"), .mode = "none", .no_agent = true),
                       options);
}

struct client *client_start(void)
{
    struct client *client = g_new0(struct client, 1);
    client->driver =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL,
                         PROFD_BUILD_DIR "/tests/probe-driver", NULL);
    cr_assert(client->driver);
    client->answers = g_data_input_stream_new(g_subprocess_get_stdout_pipe(client->driver));
    return client;
}

static bool finish(struct client *client)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(client->driver), NULL, NULL);
    bool clean = g_subprocess_wait_check(client->driver, NULL, NULL);
    g_object_unref(client->answers);
    g_object_unref(client->driver);
    g_free(client);
    return clean;
}

void client_stop(struct client *client)
{
    if (client->open)
        client_close(client);
    cr_assert(finish(client), "the driver leaked, or its loop did not close");
}

void client_kill(struct client *client)
{
    g_subprocess_send_signal(client->driver, SIGKILL);
    finish(client);
}

int client_child(struct client *client)
{
    struct outcome found = run(WORDS("pgrep", "-P", g_subprocess_get_identifier(client->driver)));
    return (int)g_ascii_strtoll(found.out, NULL, 10);
}

static struct answer ask(struct client *client, json_t *request)
{
    bool has_data = json_object_get(request, "data");
    g_autofree char *question = json_dumps(request, 0);
    json_decref(request);
    g_output_stream_printf(g_subprocess_get_stdin_pipe(client->driver), NULL, NULL, NULL, "%s\n",
                           question);
    g_autofree char *line = g_data_input_stream_read_line(client->answers, NULL, NULL, NULL);
    cr_assert(line, "the driver died on %s", question);
    json_t *reply = json_loads(line, 0, NULL);
    const char *message = json_string_value(json_object_get(reply, "message"));
    struct answer answer = {
        .failed = json_object_get(reply, "code"),
        .code = (enum probe_error)json_integer_value(json_object_get(reply, "code")),
        .message = text("%s", message ? message : ""),
        .overflowed = json_is_true(json_object_get(reply, "overflowed")),
    };
    json_decref(reply);
    if (has_data)
        answer.bytes = (const uint8_t *)read_file(DATA_FILE, &answer.size);
    return answer;
}

struct answer client_open_with(struct client *client, struct probe_options options)
{
    struct answer answer =
        ask(client,
            json_pack("{ss ss sI sI ss*}", "operation", "open", "spec", options.spec, "port",
                      (json_int_t)options.access_port, "clock", (json_int_t)options.clock_khz,
                      "configuration", options.openocd_config ? options.openocd_config[0] : NULL));
    client->open = !answer.failed;
    return answer;
}

struct answer client_open(struct client *client, const char *spec)
{
    return client_open_with(client, (struct probe_options){.spec = spec});
}

void client_close(struct client *client)
{
    client->open = false;
    assert_ok(ask(client, json_pack("{ss}", "operation", "close")));
}

static struct answer move(struct client *client, const char *operation, uint64_t address,
                          const void *bytes, size_t size)
{
    write_file(DATA_FILE, bytes, (ssize_t)size);
    return ask(client, json_pack("{ss sI ss}", "operation", operation, "address",
                                 (json_int_t)address, "data", DATA_FILE));
}

struct answer client_read(struct client *client, uint64_t address, size_t size)
{
    g_autofree void *zeros = g_malloc0(size + 1);
    return move(client, "read", address, zeros, size);
}

struct answer client_write(struct client *client, uint64_t address, const void *bytes, size_t size)
{
    return move(client, "write", address, bytes, size);
}

struct answer client_swo_start(struct client *client, uint32_t baud, uint32_t trace_clock_hz)
{
    return ask(client, json_pack("{ss sI sI}", "operation", "swo_start", "baud", (json_int_t)baud,
                                 "clock", (json_int_t)trace_clock_hz));
}

struct answer client_swo_fetch(struct client *client)
{
    return move(client, "swo_fetch", 0, "", 0);
}

struct answer client_swo_stop(struct client *client)
{
    return ask(client, json_pack("{ss}", "operation", "swo_stop"));
}

struct answer assert_ok(struct answer answer)
{
    cr_assert(!answer.failed, "error %d: %s", answer.code, answer.message);
    return answer;
}

void assert_error(struct answer answer, enum probe_error code, const char *message)
{
    cr_assert(answer.failed, "no error, where '%s' was due", message);
    cr_assert_eq(answer.code, code, "error %d, not %d: %s", answer.code, code, answer.message);
    assert_contains(answer.message, message);
}

void assert_reads(struct client *client, struct board *board, uint32_t address, size_t size)
{
    struct answer answer = assert_ok(client_read(client, address, size));
    cr_assert(memcmp(answer.bytes, board_peek(board, address, size), size) == 0,
              "the %zu bytes at %#x differ", size, address);
}
