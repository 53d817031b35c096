/* A snapshot: what was read from the target, in the order in which it was read. */
#ifndef DAEMON_STORE_SNAPSHOT_H
#define DAEMON_STORE_SNAPSHOT_H

#include "daemon/firmware/layout.h"

/*
 * A range of the image; offset and size are multiples of 8. A probe read its words one after
 * another, rising, unless it is atomic: then they are all from one instant. Every word of a read
 * was taken after every word of the reads before it.
 */
struct snapshot_read {
    uint32_t offset;
    uint32_t size;
    uint32_t delay_us; /* from the snapshot's time to the end of this read */
    bool atomic;
    size_t position; /* of its bytes, in snapshot.bytes */
};

struct snapshot {
    int64_t time_us; /* UTC, when the first read began */
    GArray *reads;   /* of struct snapshot_read */
    GByteArray *bytes;
};

struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);
typedef struct snapshot Snapshot;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

void snapshot_clear(struct snapshot *snapshot);

/* Appends a read, and returns room for its bytes that is valid until the next append. */
uint8_t *snapshot_append(struct snapshot *snapshot, struct snapshot_read read);

/* Appends the reads of a later snapshot. */
void snapshot_join(struct snapshot *snapshot, const struct snapshot *later);

/* Lays the reads over `image`, in order, so that it holds the latest value of every word. */
void snapshot_apply(const struct snapshot *snapshot, uint8_t *image);

#endif
