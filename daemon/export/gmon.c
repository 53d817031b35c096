/* export gmon: times from PC samples, and calls from the agent's arcs; either else from events. */
#include "daemon/export/arcs.h"
#include "daemon/export/event_sources.h"
#include "daemon/export/events.h"
#include "daemon/export/samples.h"

/* With no samples every time is zero, and gprof still divides by the rate. */
#define USUAL_RATE 100

static const struct export_option keep_copies_option = {
    "keep-copies", NULL, "Keep functions such as f.part.0 apart, for `gprof -S`"};

static GArray *times_of(const struct samples *samples)
{
    GArray *times = g_array_new(false, false, sizeof(struct gmon_time));
    for (unsigned i = 0; i < samples->addresses->len; i++) {
        const struct sampled_address *sampled =
            &g_array_index(samples->addresses, struct sampled_address, i);
        struct gmon_time time = {sampled->address, sampled->seconds};
        g_array_append_val(times, time);
    }
    return times;
}

static bool write_gmon(const struct export_job *job, GError **error)
{
    g_autoptr(GArray) arcs = subject_arcs(job->subject, false, error);
    g_autoptr(Samples) samples = arcs ? subject_samples(job->subject, error) : NULL;
    g_autoptr(Profile) events = samples ? export_profile(job, error) : NULL;
    if (!events)
        return false;
    g_autoptr(GArray) times = times_of(samples);
    double rate = samples->seconds > 0 ? (double)samples->total / samples->seconds : USUAL_RATE;
    double traced_seconds = samples->total == 0 ? times_from_events(events, times) : 0;
    if (traced_seconds > 0)
        rate = MAX(USUAL_RATE, UINT16_MAX / traced_seconds);
    if (arcs->len == 0)
        arcs_from_events(events, arcs);
    if (arcs->len == 0 && samples->total == 0 && traced_seconds == 0)
        return fail(error, "the window holds neither PC samples nor calls; record with `--sample "
                           "1000` for times, and compile with `profd flags gprof` for calls");
    samples_tell(samples);
    profile_tell_losses(events);
    if (samples->total == 0 && traced_seconds == 0)
        g_printerr("profd: every time is zero, since %s\n",
                   events->lacks_rate
                       ? "the rate of the board's clock is unknown; give it with --clock"
                       : "nothing was sampled; record with --sample");
    if (arcs->len == 0)
        g_printerr("profd: no calls were counted, so ask gprof for the flat profile, with -p\n");
    struct gmon gmon = {arcs, times, rate, export_option(job, &keep_copies_option) != NULL};
    gmon_file_write(job->stream, job->subject->firmware, &gmon);
    return true;
}

const struct export_format gmon_format = {
    .name = "gmon",
    .summary = "Times and call counts, for gprof",
    .shape = EXPORT_BINARY,
    .options = (const struct export_option *const[]){&keep_copies_option, &clock_option, NULL},
    .write = write_gmon,
};
