/* Reading snapshots back. */
#ifndef DAEMON_STORE_REPLAY_H
#define DAEMON_STORE_REPLAY_H

#include "daemon/store/changes.h"
#include "daemon/store/store.h"

struct replay {
    /* After a seek: that snapshot, and the latest value of every word once it was taken. */
    int64_t number;
    struct snapshot *snapshot;
    const uint8_t *image;

    struct store *store;
    struct changes *changes;
};

/* For the snapshots of the firmware that has this layout. */
struct replay *replay_new(struct store *store, const struct layout *layout);
void replay_free(struct replay *replay);
typedef struct replay Replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Decodes from the snapshot's keyframe, or from the last seek if that is nearer. */
bool replay_seek(struct replay *replay, int64_t number, GError **error);

/* The boot's last snapshot at or before `number`, or its first after it; 0 with none. */
bool boot_snapshot_until(struct store *store, int64_t boot, int64_t number, int64_t *found,
                         GError **error);
bool boot_snapshot_after(struct store *store, int64_t boot, int64_t number, int64_t *found,
                         GError **error);

#endif
