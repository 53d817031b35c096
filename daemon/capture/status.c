#include "daemon/capture/status.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
/* A line that wrapped could not be drawn over. */
#define WITHOUT_WRAP(format) "\033[?7l" format "\033[?7h"

struct status status_new(bool owns_terminal)
{
    return (struct status){.wants_line = owns_terminal && isatty(STDERR_FILENO),
                           .to_journal = g_log_writer_is_journald(STDERR_FILENO)};
}

static void tell(struct status *status, const char *priority, const char *message)
{
    const char *prefix = status->line_shown ? CLEAR_LINE "profd: " : "profd: ";
    /* The journal takes each line for an entry, and systemd for an assignment. */
    g_autofree char *line = g_strdelimit(g_strdup(message), "\n", ' ');
    if (status->to_journal)
        g_printerr("%s%s\n", priority, line);
    else
        g_printerr("%s%s\n", prefix, message);
    sd_notifyf(0, "STATUS=%s", line);
    status->line_shown = false;
}

void status_notice(struct status *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tell(status, SD_INFO, message);
}

void status_trouble(struct status *status, const char *cause)
{
    g_autofree char *message = g_strconcat(cause, " (trying again)", NULL);
    tell(status, SD_WARNING, message);
}

void status_snapshot(struct status *status, int64_t number, int64_t boot,
                     const struct layout *layout, const uint8_t *image, int64_t duration_us)
{
    if (!status->wants_line)
        return;
    unsigned counters = 0, hit = 0;
    for (const struct region *region = layout->regions; region < layout->regions + layout->count;
         region++) {
        enum region_behaviour behaviour = region_behaviour(region->kind);
        if (behaviour == REGION_BITS_RISE || behaviour == REGION_ENTRIES)
            continue;
        bool counts = behaviour == REGION_COUNTS;
        for (uint32_t at = region->offset; at < region->offset + region->size;
             at += counts ? 8 : 1) {
            counters++;
            hit += counts ? image_word(image, at) != 0 : image[at] == 0;
        }
    }
    g_printerr(CLEAR_LINE WITHOUT_WRAP("snapshot %" PRId64 " | boot %" PRId64
                                       " | %u of %u counters hit | %.0f ms | Ctrl-C stops"),
               number, boot, hit, counters, (double)duration_us / 1000);
    status->line_shown = true;
}

void status_finish(struct status *status)
{
    if (status->line_shown)
        g_printerr("\n");
    status->line_shown = false;
}
