#include "daemon/capture/gaps.h"

#include "daemon/store/writer.h"

#define LEAST_CLOCK_STEP G_TIME_SPAN_SECOND

static int64_t clock_offset(void)
{
    return g_get_real_time() - g_get_monotonic_time();
}

struct gaps gaps_new(struct store *store)
{
    return (struct gaps){.store = store,
                         .cause = g_strdup("profd was not running"),
                         .time_us = g_get_real_time(),
                         .clock_offset = clock_offset()};
}

bool gaps_flush(struct gaps *gaps, GError **error)
{
    if (gaps->cause && !gaps->stored)
        gaps->stored = store_add_gap(gaps->store, gaps->time_us, gaps->cause, error);
    return !*error;
}

void gaps_open(struct gaps *gaps, const char *cause)
{
    if (gaps->cause)
        return;
    gaps->cause = g_strdup(cause);
    gaps->time_us = g_get_real_time();
    gaps->stored = false;
    g_autoptr(GError) deferred = NULL;
    gaps_flush(gaps, &deferred);
}

void gaps_watch_clock(struct gaps *gaps, struct status *status)
{
    int64_t step = clock_offset() - gaps->clock_offset;
    gaps->clock_offset += step;
    if (ABS(step) < LEAST_CLOCK_STEP)
        return;
    g_autofree char *cause = g_strdup_printf("the host's clock jumped by %+.1f s, or it slept",
                                             (double)step / G_TIME_SPAN_SECOND);
    status_notice(status, "%s", cause);
    gaps_open(gaps, cause);
}

void gaps_close(struct gaps *gaps)
{
    g_clear_pointer(&gaps->cause, g_free);
}
