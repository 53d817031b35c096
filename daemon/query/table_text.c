/* Parts of a table in words, for terminals. */
#include "daemon/query/table.h"

#include <inttypes.h>
#include <math.h>

double figures_coverage(const struct figures *figures)
{
    return floor((double)figures->regions_run * 1000 / (double)MAX(figures->regions, 1)) / 10;
}

char *function_describe(const struct function_name *function)
{
    if (!function->file)
        return g_strdup(function->label);
    g_autofree char *file = g_path_get_basename(function->file);
    return g_strdup_printf("%s  %s:%" PRIu32, function->label, file, function->line);
}

static void add_loss(GString *text, uint64_t count, const char *noun, const char *rest)
{
    if (count)
        g_string_append_printf(text, "%s%" PRIu64 " %s%s%s", text->len ? ", " : "", count, noun,
                               count == 1 ? "" : "s", rest);
}

char *losses_describe(const struct losses *losses)
{
    GString *text = g_string_new(NULL);
    add_loss(text, losses->lossy_gaps, "gap", " with data missing");
    add_loss(text, losses->gaps - losses->lossy_gaps, "gap", " with no counts lost");
    add_loss(text, losses->lost_events, "event", " lost");
    add_loss(text, losses->uncounted_losses, "run", " of events lost uncounted");
    add_loss(text, losses->lost_calls, "call", " lost to a full table of arcs");
    if (text->len == 0)
        g_string_append(text, "none");
    return g_string_free(text, false);
}
