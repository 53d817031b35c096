/* Takes snapshots into a store, and keeps its firmware, boots and gaps true. */
#ifndef DAEMON_CAPTURE_RECORDER_H
#define DAEMON_CAPTURE_RECORDER_H

#include "daemon/capture/status.h"
#include "daemon/capture/target.h"
#include "daemon/capture/trace_plan.h"
#include "daemon/store/store.h"

struct recorder;

/* The arguments must outlive the recorder. */
struct recorder *recorder_new(struct link *link, struct pacer *pacer, struct store *store,
                              struct attach_options attach, struct trace_plan trace,
                              struct status *status);
/* Closes the link. */
void recorder_free(struct recorder *recorder);
typedef struct recorder Recorder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/*
 * Attaches if need be, and stores one snapshot. Returns its number, or 0: then nothing was stored,
 * the gap is in the log, and the next call starts afresh. A `thorough` snapshot takes longer and
 * decides more: it is for one at which a window is likely to start or end.
 */
int64_t recorder_snapshot(struct recorder *recorder, bool thorough, GError **error);

/* Between snapshots, call recorder_drain() by this time of g_get_monotonic_time(). */
int64_t recorder_drain_due(const struct recorder *recorder);
/* Takes traced events from the board. False if it takes a snapshot to find the board again. */
bool recorder_drain(struct recorder *recorder);
/* After a snapshot: one of trace_format.h's settings, for this boot and later ones. */
bool recorder_set_trace(struct recorder *recorder, uint32_t setting, GError **error);
/* As pacer_wait(), but takes PC samples meanwhile if the user asked for them. */
void recorder_wait(struct recorder *recorder, int64_t deadline);

/* Closes the probe until the next snapshot, and logs the gap. */
void recorder_release(struct recorder *recorder, const char *cause);

#endif
