#include "tests/suites/tracing/common.h"

#include "daemon/firmware/functions.h"
#include "protocol/bytes.h"

struct board *board_at_rest(const char *elf, struct board_options options)
{
    struct board *board = board_start(elf, options);
    board_run_to_rest(board);
    return board;
}

void catch_up(void)
{
    recording_mark(text("m%" G_GINT64_FORMAT, g_get_monotonic_time()));
}

struct process *start_recorder(const char *probe, const char *const *options)
{
    g_autofree const char **words = join_words(WORDS("--probe", probe), options);
    struct process *recorder = recording_start(words);
    catch_up();
    return recorder;
}

static const char *function_name(const struct firmware *elf, uint32_t address)
{
    g_autoptr(GArray) functions = functions_by_address(elf);
    const struct symbol *function = function_of_event(elf, functions, address);
    return function && function_event_address(elf, function) == address ? function->name
                                                                        : text("%#x", address);
}

static const char *site_name(const struct firmware *elf, uint32_t offset)
{
    const uint8_t *site = section_bytes_at(firmware_section(elf, PROFD_SITES_SECTION), offset,
                                           sizeof(struct profd_site));
    cr_assert(site, "no site at %#x", offset);
    return (const char *)section_bytes_at(firmware_section(elf, PROFD_STRINGS_SECTION),
                                          load_le32(site + offsetof(struct profd_site, name)), 1);
}

static const char *word_for(const struct event *event, const struct firmware *elf)
{
    static const char *const plain[EVENT_KINDS] = {
        [EVENT_FUNCTION_EXIT] = ")", [EVENT_LOOP_BEGIN] = "[",  [EVENT_LOOP_ITERATION] = "*",
        [EVENT_LOOP_END] = "]",      [EVENT_SPAN_END] = "}",    [EVENT_INTERRUPT_EXIT] = ">",
        [EVENT_TRACING_OFF] = "OFF", [EVENT_TRACING_ON] = "ON",
    };
    switch (event->kind) {
    case EVENT_FUNCTION_ENTER:
        return text("%s(", function_name(elf, event->subject));
    case EVENT_SPAN_BEGIN:
        return text("%s{", site_name(elf, event->subject));
    case EVENT_INTERRUPT_ENTER:
        return text("%s<", site_name(elf, event->subject));
    case EVENT_VALUE:
        return text("%s=%x", site_name(elf, event->subject), event->value);
    case EVENT_TASK_SWITCH:
        return text("TASK=%u", event->subject);
    case EVENT_LOSS:
        return text("LOST=%u", event->value);
    case EVENT_DEPTH_LIMIT:
        return text("DEPTH=%u", event->value);
    default:
        return plain[event->kind];
    }
}

const char *render(const GArray *events, const char *path)
{
    g_autoptr(Firmware) elf = firmware_load(path, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        const char *word = word_for(event, elf);
        char last = word[strlen(word) - 1];
        bool matches = open->len && g_array_index(open, uint32_t, open->len - 1) == event->subject;
        if (strchr("([{<", last))
            g_array_append_val(open, event->subject);
        else if (strchr(")]}>*", last) && !matches)
            g_string_append(line, function_name(elf, event->subject));
        else if (strchr(")]}>", last))
            g_array_set_size(open, open->len - 1);
        g_string_append_printf(line, "%s ", word);
    }
    return text("%s", line->str);
}

const char *render_store(const char *elf)
{
    g_autoptr(GArray) events = stored_events();
    return render(events, elf);
}

void assert_only_agent_written(struct board *board)
{
    uint32_t start = board_address(board, "profd_zeros_start");
    board_assert_undisturbed(board, start, board_address(board, "profd_block_end") - start);
}
