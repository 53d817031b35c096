#include "tests/support/board.h"

#include "tests/board/client.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <sys/prctl.h>

struct board {
    struct process *process;
    const char *socket;
};

static const char *const probe_names[] = {"stlink-v2", "stlink-v2-1",      "stlink-v3",
                                          "cmsis-dap", "cmsis-dap-strict", "stlink-v2-j24"};
static const char *const pace_names[] = {"paused", "linked", "free"};
static const char *const fault_names[] = {"ap",    "wait",  "zeros",  "junk",
                                          "short", "stall", "timeout"};

static struct process *start_process(const char *elf, struct board_options options,
                                     const char *socket)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *here = g_get_current_dir();
    /* The testbed goes with the scratch folder, even if the test fails. */
    g_strv_builder_add_many(
        words, "env", text("TMPDIR=%s", here), VIRTUAL_BOARD, elf, "--control", socket, "--probe",
        probe_names[options.probe], "--pace", pace_names[options.pace], "--serial",
        options.serial ? options.serial : BOARD_SERIAL, "--seed", text("%u", options.seed), NULL);
    if (options.ram_size)
        g_strv_builder_add(words, text("--ram=%u", options.ram_size));
    if (options.clock_hz)
        g_strv_builder_add(words, text("--clock=%u", options.clock_hz));
    if (options.no_dwt_counters)
        g_strv_builder_add(words, "--no-dwt-counters");
    if (options.arguments)
        g_strv_builder_addv(words, (const char **)options.arguments);
    g_auto(GStrv) line = g_strv_builder_end(words);
    return process_start((const char *const *)line);
}

struct board *board_start(const char *elf, struct board_options options)
{
    struct board *board = g_new0(struct board, 1);
    g_autofree char *here = g_get_current_dir();
    board->socket = text("%s/.board%08x", here, g_random_int());
    board->process = start_process(elf, options, board->socket);
    process_await(board->process, "virtual-board: ready");
    /* Children inherit it, and umockdev sleeps this long after each ioctl. */
    prctl(PR_SET_TIMERSLACK, 1);
    g_setenv("UMOCKDEV_DIR", board_command(board, "testbed"), true);
    g_setenv("LD_PRELOAD", "libumockdev-preload.so.0", true);
    return board;
}

void board_stop(struct board *board)
{
    g_unsetenv("LD_PRELOAD");
    g_unsetenv("UMOCKDEV_DIR");
    struct outcome outcome = process_finish(board->process, SIGTERM);
    g_free(board);
    cr_assert_eq(outcome.status, 0, "the board ended with %d:\n%s", outcome.status, outcome.err);
}

const char *board_socket(const struct board *board)
{
    return board->socket;
}

const char *board_command(struct board *board, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GError) error = NULL;
    g_autofree char *answer = client_send(board->socket, command, &error);
    if (!answer)
        cr_assert_fail("board: `%s`: %s\n%s", command, error->message,
                       process_finish(board->process, SIGTERM).err);
    return text("%s", answer);
}

static uint64_t number(const char *answer)
{
    return g_ascii_strtoull(answer, NULL, 0);
}

static const char *quoted(const char *word)
{
    g_autofree char *quote = g_shell_quote(word);
    return text("%s", quote);
}

/* Runs a command that writes an array to the file named last, and returns the array. */
static const void *fetch(struct board *board, const char *command, size_t item_size, size_t *count)
{
    size_t size = 0;
    g_autofree char *path = g_canonicalize_filename(".board-answer", NULL);
    board_command(board, "%s %s", command, quoted(path));
    const char *contents = read_file(path, &size);
    if (count)
        *count = size / item_size;
    return contents;
}

void board_run(struct board *board, uint64_t cycles)
{
    board_command(board, "run %" PRIu64, cycles);
}

uint64_t board_run_to(struct board *board, const char *place)
{
    return number(board_command(board, "run-to %s", place));
}

uint64_t board_run_to_rest(struct board *board)
{
    return number(board_command(board, "run-to-rest"));
}

uint64_t board_measure_call(struct board *board, const char *function)
{
    return number(board_command(board, "measure-call %s", function));
}

void board_set_pace(struct board *board, enum board_pace pace)
{
    board_command(board, "pace %s", pace_names[pace]);
}

void board_resume(struct board *board)
{
    board_command(board, "resume");
}

void board_advance(struct board *board, uint64_t microseconds)
{
    board_command(board, "advance %" PRIu64, microseconds);
}

void board_interrupt_every(struct board *board, unsigned irq, uint32_t period)
{
    board_command(board, "interrupt-every %u %u", irq, period);
}

uint32_t board_address(struct board *board, const char *place)
{
    return (uint32_t)number(board_command(board, "address %s", place));
}

const uint8_t *board_peek(struct board *board, uint32_t address, size_t size)
{
    return fetch(board, text("dump %#x %zu", address, size), 1, NULL);
}

uint32_t board_peek32(struct board *board, const char *place)
{
    return (uint32_t)number(board_command(board, "peek %s", place));
}

void board_poke(struct board *board, uint32_t address, const void *bytes, size_t size)
{
    g_autofree char *path = g_canonicalize_filename(".board-bytes", NULL);
    write_file(path, bytes, (ssize_t)size);
    board_command(board, "load %#x %s", address, quoted(path));
}

void board_poke32(struct board *board, const char *place, uint32_t value)
{
    board_command(board, "poke %s %#x", place, value);
}

void board_dump_ram(struct board *board, const char *path)
{
    board_command(board, "dump-ram %s", quoted(path));
}

void board_set_input(struct board *board, uint32_t value)
{
    board_command(board, "input %u", value);
}

const char *board_output(struct board *board, size_t *size)
{
    return fetch(board, "output", 1, size);
}

const struct board_capture *board_captures(struct board *board, size_t *count)
{
    return fetch(board, "captures", sizeof(struct board_capture), count);
}

void board_reset(struct board *board)
{
    board_command(board, "reset");
}

void board_power_cycle(struct board *board)
{
    board_command(board, "power off; power on");
}

void board_set_power(struct board *board, bool on)
{
    board_command(board, "power %s", on ? "on" : "off");
}

void board_reflash(struct board *board, const char *elf)
{
    board_command(board, "reflash %s", quoted(elf));
}

void board_unplug(struct board *board)
{
    board_command(board, "unplug");
}

void board_replug(struct board *board)
{
    board_command(board, "replug");
}

void board_fail(struct board *board, enum board_fault fault, uint64_t after, uint64_t count)
{
    board_command(board, "fail %s %" PRIu64 " %" PRIu64, fault_names[fault], after, count);
}

void board_after_commands(struct board *board, uint64_t commands, const char *command)
{
    board_command(board, "after-commands %" PRIu64 " %s", commands, quoted(command));
}

void board_after_bytes(struct board *board, uint64_t bytes, const char *command)
{
    board_command(board, "after-bytes %" PRIu64 " %s", bytes, quoted(command));
}

struct board_counters board_counters(struct board *board)
{
    json_t *all = json_loads(board_command(board, "counters"), 0, NULL);
#define COUNTER(name) .name = (uint64_t)json_integer_value(json_object_get(all, #name))
    struct board_counters counters = {
        COUNTER(halts),          COUNTER(resets),          COUNTER(writes),
        COUNTER(commands),       COUNTER(bytes_read),      COUNTER(bytes_written),
        COUNTER(link_ns),        COUNTER(unchecked_reads), COUNTER(violations),
        COUNTER(longest_masked), COUNTER(swo_dropped),     COUNTER(instructions),
        COUNTER(cycles),         COUNTER(exceptions),      COUNTER(resting),
        COUNTER(swo_overruns),   COUNTER(swd_khz),         COUNTER(csw),
    };
#undef COUNTER
    cr_assert_eq(json_object_size(all), sizeof counters / sizeof(uint64_t));
    json_decref(all);
    return counters;
}

void board_clear_counters(struct board *board)
{
    board_command(board, "clear-counters");
}

const struct board_write *board_writes(struct board *board, size_t *count)
{
    return fetch(board, "writes", sizeof(struct board_write), count);
}

void board_assert_undisturbed(struct board *board, uint32_t address, uint32_t size)
{
    struct board_counters counters = board_counters(board);
    cr_assert_eq(counters.halts, 0, "the host halted the core");
    cr_assert_eq(counters.resets, 0, "the host reset the core");
    cr_assert_eq(counters.violations, 0, "%s", board_command(board, "last-violation"));
    size_t count = 0;
    const struct board_write *writes = board_writes(board, &count);
    for (size_t i = 0; i < count; i++)
        cr_assert(writes[i].address >= address &&
                      (uint64_t)writes[i].address + writes[i].size <= (uint64_t)address + size,
                  "the host wrote %u bytes at %#x", writes[i].size, writes[i].address);
}

const struct board_executed *board_executed(struct board *board, size_t *count)
{
    return fetch(board, "executed", sizeof(struct board_executed), count);
}
