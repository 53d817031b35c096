#include "daemon/export/events.h"
#include "daemon/export/perfetto_file.h"
#include "daemon/export/perfetto_stretch.h"
#include "daemon/store/timeline.h"

static const char *const milestone_tracks[] = {
    [MILESTONE_BOOT] = "boots",
    [MILESTONE_SNAPSHOT] = "snapshots",
    [MILESTONE_MARK] = "marks",
    [MILESTONE_GAP] = "not recording",
};

struct timeline {
    struct perfetto_trace *trace;
    struct placement *placements; /* one for each stretch */
    uint32_t tracks[G_N_ELEMENTS(milestone_tracks)];
    unsigned passed; /* stretches that began before the last milestone, which come in order */
};

/* Among events, a milestone stands at the tick that it saw, wherever that was drawn. */
static uint64_t place_milestone(struct timeline *timeline, int64_t boot, int64_t time_us,
                                GError **error)
{
    const GArray *stretches = timeline->trace->profile->stretches;
    const struct placement *placements = timeline->placements;
    uint64_t time = (uint64_t)CLAMP(time_us, 0, CLOCK_MAX_US) * 1000;
    while (timeline->passed < stretches->len && placements[timeline->passed].time <= time)
        timeline->passed++;
    if (timeline->passed == 0)
        return time;
    const struct stretch *stretch = &g_array_index(stretches, struct stretch, timeline->passed - 1);
    const struct placement *placement = &placements[timeline->passed - 1];
    struct clock_anchor at = {.time_us = time_us};
    if (stretch->boot != boot || !placement->placed ||
        !clock_at_time(timeline->trace->store, stretch->stream, stretch->rate.hertz, &at, error))
        return time;
    return placement_time(placement, at.ticks);
}

static void write_milestone(void *context, const struct milestone *milestone, GError **error)
{
    struct timeline *timeline = context;
    FILE *stream = timeline->trace->stream;
    uint32_t *track = &timeline->tracks[milestone->kind];
    if (*track == 0) {
        *track = ++timeline->trace->tracks;
        g_autofree char *name =
            g_strconcat(timeline->trace->board, milestone_tracks[milestone->kind], NULL);
        perfetto_track(stream, *track, 0, name, false);
    }
    struct perfetto_label label = {.text = milestone->label};
    uint64_t time = place_milestone(timeline, milestone->boot, milestone->time_us, error);
    uint64_t end = (uint64_t)CLAMP(milestone->end_us, 0, CLOCK_MAX_US) * 1000;
    if (milestone->end_us > milestone->time_us && end > time)
        perfetto_slice(stream, *track, label, time, end);
    else
        perfetto_instant(stream, *track, label, time);
}

static bool write_part(struct perfetto_trace *trace, const struct subject *part, GError **error)
{
    const GArray *stretches = trace->profile->stretches;
    g_autofree struct placement *placements = g_new0(struct placement, stretches->len);
    for (unsigned i = 0; i < stretches->len && !*error; i++)
        perfetto_write_stretch(trace, &g_array_index(stretches, struct stretch, i), &placements[i],
                               error);
    struct timeline timeline = {.trace = trace, .placements = placements};
    return !*error && timeline_visit(part->store, part->window, write_milestone, &timeline, error);
}

static bool write_perfetto(const struct export_job *job, GError **error)
{
    g_autoptr(Profile) profile = export_profile(job, error);
    if (!profile || !profile_check(profile, error))
        return false;
    struct perfetto_trace trace = {.stream = job->stream};
    bool several = job->subject->next != NULL;
    perfetto_start(job->stream);
    for (const struct subject *part = job->subject; part && !*error; part = part->next) {
        g_autoptr(Profile) own = several ? profile_of_part(profile, part, error) : NULL;
        g_autofree char *board = board_of_store(store_path(part->store));
        g_autofree char *prefix = g_strconcat(board, ": ", NULL);
        trace.store = part->store;
        trace.board = several ? prefix : "";
        trace.profile = several ? own : profile;
        if (trace.profile)
            write_part(&trace, part, error);
    }
    key_index_clear(&trace.names);
    return !*error;
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .summary = "A timeline of every event, for ui.perfetto.dev",
    .shape = EXPORT_BINARY,
    .options = (const struct export_option *const[]){&clock_option, NULL},
    .write = write_perfetto,
};
