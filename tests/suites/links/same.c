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

Test(same, profile_of_gcc_and_of_byte_counters_comes_through_the_own_links)
{
    const char *builds[] = {KNOWN_COUNTS(.compiler = ARM_GCC, .no_gc_sections = true),
                            KNOWN_COUNTS(.mode = "coverage --single-byte")};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        struct board *board = linked_board(builds[i]);
        const char *expected = NULL;
        for (const char *const *spec = WORDS("stlink", "usb", SERIAL_SPEC); *spec; spec++) {
            const char *store = text("--store=%zu%s.db", i, *spec);
            run_ok(WORDS((PROFD), "--probe", *spec, "--elf", builds[i], "--count", "2", store));
            run_ok(WORDS((PROFD), "export", "lcov", "-o", "lines.info", store));
            const char *lines = read_file("lines.info", NULL);
            expected = expected ? expected : lines;
            cr_assert_str_eq(lines, expected, "%s", *spec);
        }
        assert_contains(expected, i == 0 ? "FNDA:100,classify" : "FNDA:1,classify");
        board_stop(board);
    }
}

/* The first run is over before the host comes, so its times are the same on each board. */
static const char *events_through(const char *spec, const char *elf)
{
    struct board *board = linked_board(elf);
    board_command(board, "add-probe cmsis-dap E661");
    remove("profd.db");
    run_ok(WORDS((PROFD), "--probe", spec, "--elf", elf, "--count", "1"));
    board_stop(board);
    g_autoptr(GArray) events = stored_events();
    cr_assert_eq(events->len, 3 * BURST, "%u through %s", events->len, spec);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        g_string_append_printf(lines, "%lu %d %x %u\n", event->ticks, event->kind, event->subject,
                               event->value);
    }
    return text("%s", lines->str);
}

Test(same, events_and_their_times_come_through_every_link)
{
    const char *elf = NUMBERED_EVENTS;
    const char *const *spec = EVERY_SPEC;
    const char *expected = events_through(*spec, elf);
    assert_contains(expected, text(" %d\n", BURST - 1));
    while (*++spec)
        cr_assert_str_eq(events_through(*spec, elf), expected, "%s", *spec);
}
