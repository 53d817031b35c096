/* Takes snapshots into a store, and keeps its firmware, boots and gaps true. */
#ifndef DAEMON_CAPTURE_RECORDER_H
#define DAEMON_CAPTURE_RECORDER_H

#include "daemon/capture/status.h"
#include "daemon/capture/target.h"
#include "daemon/store/store.h"

struct recorder;

/* The arguments must outlive the recorder. */
struct recorder *recorder_new(struct link *link, struct pacer *pacer, struct store *store,
                              struct attach_options attach, struct status *status);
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

/* Closes the probe until the next snapshot, and logs the gap. */
void recorder_release(struct recorder *recorder, const char *cause);

#endif
