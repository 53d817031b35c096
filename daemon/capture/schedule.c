#include "daemon/capture/schedule.h"

#include "daemon/capture/errors.h"
#include "daemon/capture/recorder.h"

#include <inttypes.h>

/* Firmware that was reset just before profd started gets this long to reach profd_init(). */
#define START_UP_GRACE (2 * G_TIME_SPAN_SECOND)
#define FIRST_RETRY (50 * G_TIME_SPAN_MILLISECOND)
#define SLOWEST_RETRY G_TIME_SPAN_SECOND

struct schedule {
    const struct plan *plan;
    struct link *link;
    struct status status;
    int64_t start;
    int64_t end; /* INT64_MAX until it is known */
    int64_t due;
    int64_t taken;
    int64_t retry;
    char *trouble; /* the cause last told, while snapshots fail */
};

static bool may_pass(const struct schedule *schedule, const GError *cause)
{
    if (schedule->taken > 0)
        return true;
    if (link_is_image(schedule->link))
        return false;
    if (schedule->plan->wait)
        return !g_error_matches(cause, PROBE_ERROR, PROBE_ERROR_SPEC) &&
               !g_error_matches(cause, PROBE_ERROR, PROBE_ERROR_UNSUPPORTED);
    return cause->domain == CAPTURE_ERROR &&
           g_get_monotonic_time() - schedule->start < START_UP_GRACE;
}

static void plan_retry(struct schedule *schedule, const GError *cause)
{
    if ((schedule->taken > 0 || schedule->plan->wait) &&
        g_strcmp0(schedule->trouble, cause->message) != 0)
        status_notice(&schedule->status, "%s (trying again)", cause->message);
    g_free(schedule->trouble);
    schedule->trouble = g_strdup(cause->message);
    schedule->retry = CLAMP(2 * schedule->retry, FIRST_RETRY, SLOWEST_RETRY);
    schedule->due = g_get_monotonic_time() + schedule->retry;
}

/* Returns whether the plan wants another snapshot. */
static bool plan_next(struct schedule *schedule, int64_t began)
{
    const struct plan *plan = schedule->plan;
    if (schedule->taken++ == 0 && plan->duration_us)
        schedule->end = began + plan->duration_us;
    g_clear_pointer(&schedule->trouble, g_free);
    schedule->retry = 0;
    /* Keeps to the beat; a slow link gets snapshots back to back, with no backlog. */
    if (began >= schedule->due)
        schedule->due = MAX(schedule->due + plan->interval_us, g_get_monotonic_time());
    return schedule->taken != plan->count && !link_is_image(schedule->link);
}

static bool record(struct schedule *schedule, struct recorder *recorder, struct pacer *pacer,
                   GError **error)
{
    for (;;) {
        int64_t began = g_get_monotonic_time();
        bool last = pacer_stopped(pacer) || began >= schedule->end;
        g_autoptr(GError) cause = NULL;
        if (recorder_snapshot(recorder, &cause)) {
            if (!plan_next(schedule, began) || last)
                return true;
        } else if (last || !may_pass(schedule, cause)) {
            if (schedule->taken > 0)
                g_prefix_error(&cause, "the recording ends in a gap: ");
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        } else {
            plan_retry(schedule, cause);
        }
        pacer_wait(pacer, MIN(schedule->due, schedule->end));
    }
}

bool schedule_run(const struct plan *plan, struct link *link, struct pacer *pacer, GError **error)
{
    /* A mistyped SPEC or a missing probe leaves no empty store behind. */
    if (!plan->wait && !link_open(link, error))
        return false;
    g_autoptr(Store) store = store_open(plan->store_path, STORE_RECORD, error);
    if (!store) {
        link_close(link);
        return false;
    }
    int64_t now = g_get_monotonic_time();
    struct schedule schedule = {
        .plan = plan, .link = link, .start = now, .end = INT64_MAX, .due = now};
    g_autoptr(Recorder) recorder =
        recorder_new(link, pacer, store, plan->elf_paths, &schedule.status);
    bool done = record(&schedule, recorder, pacer, error);
    status_finish(&schedule.status);
    if (schedule.taken > 0)
        status_notice(&schedule.status, "stored %" PRId64 " snapshot%s in %s", schedule.taken,
                      schedule.taken == 1 ? "" : "s", plan->store_path);
    g_free(schedule.trouble);
    return done;
}
