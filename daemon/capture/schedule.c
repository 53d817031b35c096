#include "daemon/capture/schedule.h"

#include "daemon/capture/errors.h"
#include "daemon/capture/recorder.h"
#include "daemon/store/point.h"
#include "daemon/store/prune.h"
#include "daemon/store/writer.h"

#include <inttypes.h>

/* A board that was reset or flashed just now gets this long to reach profd_init(). */
#define START_UP_GRACE (2 * G_TIME_SPAN_SECOND)
#define FIRST_RETRY (20 * G_TIME_SPAN_MILLISECOND)
#define SLOWEST_RETRY G_TIME_SPAN_SECOND
#define LENT "the probe is lent out by `profd borrow`"

struct schedule {
    const struct capture *capture;
    const struct plan *plan;
    struct recorder *recorder;
    struct status status;
    int64_t end; /* INT64_MAX until it is known */
    int64_t due;
    int64_t taken;
    int64_t retry;
    int64_t prune_above;      /* bytes; rises past the limit when that cannot be met */
    char *trouble;            /* the cause last told, while snapshots fail */
    struct request *borrower; /* who has the probe, or NULL */
};

/* Frees a tenth at a time, so that it is rare. */
static void keep_to_size(struct schedule *schedule)
{
    struct store *store = schedule->capture->store;
    int64_t limit = schedule->plan->max_size, size = 0, removed = 0;
    g_autoptr(GError) error = NULL;
    if (!limit || !store_size(store, &size, &error) || size <= MAX(limit, schedule->prune_above))
        return;
    if (store_prune_to_size(store, limit - limit / 10, &removed, &error) &&
        store_size(store, &size, &error) && size > limit)
        fail(&error, STORE_TOO_FULL);
    if (error)
        status_trouble(&schedule->status, error->message);
    schedule->prune_above = error ? size + size / 10 : 0;
}

static int64_t take(struct schedule *schedule, bool thorough, GError **error)
{
    if (schedule->borrower) {
        fail(error, LENT);
        return 0;
    }
    int64_t began = g_get_monotonic_time();
    int64_t number = recorder_snapshot(schedule->recorder, thorough, error);
    if (number == 0) {
        /* Also when it was asked for, the gap must not last until the next beat. */
        schedule->due = began;
        return 0;
    }
    if (schedule->taken++ == 0 && schedule->plan->duration_us)
        schedule->end = began + schedule->plan->duration_us;
    g_clear_pointer(&schedule->trouble, g_free);
    schedule->retry = 0;
    return number;
}

/* For a snapshot that someone waits for. `mark` may be NULL. */
static int64_t take_now(struct schedule *schedule, const char *mark, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + START_UP_GRACE;
    int64_t number = 0;
    for (int tries = 1; (number = take(schedule, true, error)) == 0; tries++) {
        /* A link that worked before gets a second chance, however slow the first was. */
        bool may_pass = (*error)->domain == CAPTURE_ERROR ||
                        ((*error)->domain == PROBE_ERROR && schedule->taken > 0);
        if (!may_pass || link_is_image(schedule->capture->link) ||
            (tries > 1 && g_get_monotonic_time() > deadline))
            return 0;
        g_clear_error(error);
        g_usleep((gulong)(tries * FIRST_RETRY));
    }
    return !mark || store_add_mark(schedule->capture->store, mark, number, error) ? number : 0;
}

/* Borrowers mostly flash or reset, so the counts so far are saved first where they can be. */
static int64_t lend(struct schedule *schedule, struct request *borrower, GError **error)
{
    if (schedule->borrower) {
        fail(error, LENT " already; wait for that command to end");
        return 0;
    }
    g_autoptr(GError) cause = NULL;
    int64_t number = take(schedule, true, &cause);
    recorder_release(schedule->recorder, LENT);
    schedule->borrower = request_ref(borrower);
    status_notice(&schedule->status, LENT);
    return number;
}

static void take_back(struct schedule *schedule)
{
    if (schedule->borrower && request_is_abandoned(schedule->borrower)) {
        g_clear_pointer(&schedule->borrower, request_unref);
        schedule->due = g_get_monotonic_time();
    }
}

/* The snapshot makes sure of the board, and stands on the timeline where the setting changed. */
static int64_t set_trace(struct schedule *schedule, const char *text, GError **error)
{
    uint32_t setting = 0;
    int64_t number =
        trace_setting_parse("trace", text, &setting, error) ? take_now(schedule, NULL, error) : 0;
    return number && recorder_set_trace(schedule->recorder, setting, error) ? number : 0;
}

static void serve(struct schedule *schedule, struct request *request)
{
    const char *command = request_text(request, "command");
    const char *name = request_text(request, "name");
    g_autoptr(GError) error = NULL;
    int64_t number = 0;
    if (g_str_equal(command, "borrow"))
        number = lend(schedule, request, &error);
    else if (g_str_equal(command, "trace"))
        number = set_trace(schedule, request_text(request, "setting"), &error);
    else if (g_str_equal(command, "snapshot"))
        number = take(schedule, false, &error);
    else if (!g_str_equal(command, "mark"))
        fail(&error, "the recorder does not know this request; restart it after an upgrade");
    else if (mark_name_check(name, &error))
        number = take_now(schedule, name, &error);
    request_answer(request, number, error);
}

static void serve_requests(struct schedule *schedule)
{
    for (;;) {
        g_autoptr(Request) request = g_async_queue_try_pop(schedule->capture->requests);
        take_back(schedule);
        if (!request)
            return;
        if (!request_is_abandoned(request))
            serve(schedule, request);
    }
}

static void plan_retry(struct schedule *schedule, const GError *cause)
{
    if (g_strcmp0(schedule->trouble, cause->message) != 0)
        status_trouble(&schedule->status, cause->message);
    g_free(schedule->trouble);
    schedule->trouble = g_strdup(cause->message);
    schedule->retry = CLAMP(2 * schedule->retry, FIRST_RETRY, SLOWEST_RETRY);
    schedule->due = g_get_monotonic_time() + schedule->retry;
}

/* Keeps to the beat; a slow link gets snapshots back to back, with no backlog. */
static void plan_next(struct schedule *schedule)
{
    schedule->due = MAX(schedule->due + schedule->plan->interval_us, g_get_monotonic_time());
}

static bool begin(struct schedule *schedule, GError **error)
{
    const struct plan *plan = schedule->plan;
    g_autoptr(GError) cause = NULL;
    if (take_now(schedule, plan->command ? RUN_START_MARK : NULL, &cause)) {
        plan_next(schedule);
        return true;
    }
    if (plan->wait && !link_is_image(schedule->capture->link) &&
        !g_error_matches(cause, PROBE_ERROR, PROBE_ERROR_SPEC) &&
        !g_error_matches(cause, PROBE_ERROR, PROBE_ERROR_UNSUPPORTED)) {
        plan_retry(schedule, cause);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool finish(struct schedule *schedule, GError **error)
{
    const struct plan *plan = schedule->plan;
    if (take_now(schedule, plan->command ? RUN_END_MARK : NULL, error))
        return true;
    if (schedule->taken > 0)
        g_prefix_error(error, "the recording ends in a gap: ");
    /* A service that is told to stop has not failed because its board is away. */
    if (!plan->wait || plan->command || plan->count || plan->duration_us)
        return false;
    status_notice(&schedule->status, "%s", (*error)->message);
    g_clear_error(error);
    return true;
}

static bool is_complete(const struct schedule *schedule)
{
    const struct plan *plan = schedule->plan;
    return (plan->count && schedule->taken >= plan->count) ||
           (link_is_image(schedule->capture->link) && schedule->taken > 0 && !plan->command);
}

static bool record(struct schedule *schedule, GError **error)
{
    struct pacer *pacer = schedule->capture->pacer;
    while (!is_complete(schedule)) {
        int64_t due = MIN(schedule->due, recorder_drain_due(schedule->recorder));
        recorder_wait(schedule->recorder,
                      schedule->borrower ? schedule->end : MIN(due, schedule->end));
        if (!recorder_drain(schedule->recorder))
            schedule->due = g_get_monotonic_time();
        bool stopped = pacer_stopped(pacer);
        serve_requests(schedule);
        int64_t now = g_get_monotonic_time();
        if (stopped || now >= schedule->end)
            return finish(schedule, error);
        if (schedule->borrower || now < schedule->due || is_complete(schedule))
            continue;
        g_autoptr(GError) cause = NULL;
        if (take(schedule, schedule->taken + 1 == schedule->plan->count, &cause))
            plan_next(schedule);
        else
            plan_retry(schedule, cause);
        keep_to_size(schedule);
    }
    return true;
}

bool schedule_run(const struct capture *capture, GError **error)
{
    const struct plan *plan = capture->plan;
    struct schedule schedule = {.capture = capture,
                                .plan = plan,
                                .status = status_new(plan->command == NULL),
                                .end = INT64_MAX,
                                .due = g_get_monotonic_time()};
    struct attach_options attach = plan->attach;
    attach.give_up = plan->command ? NULL : capture->pacer;
    schedule.recorder = recorder_new(capture->link, capture->pacer, capture->store, attach,
                                     plan->trace, &schedule.status);
    bool done = begin(&schedule, error);
    if (done) {
        uv_async_send(capture->started);
        done = record(&schedule, error);
    }
    recorder_free(schedule.recorder);
    status_finish(&schedule.status);
    if (schedule.taken > 0)
        status_notice(&schedule.status, "stored %" PRId64 " snapshot%s in %s", schedule.taken,
                      schedule.taken == 1 ? "" : "s", plan->store_path);
    g_clear_pointer(&schedule.borrower, request_unref);
    g_free(schedule.trouble);
    return done;
}
