/* Keeps the store's record of when, and why, a recording broke off. */
#ifndef DAEMON_CAPTURE_GAPS_H
#define DAEMON_CAPTURE_GAPS_H

#include "daemon/capture/status.h"
#include "daemon/store/store.h"

struct gaps {
    struct store *store;
    char *cause; /* of the open gap; NULL while recording runs */
    int64_t time_us;
    bool stored;
    int64_t clock_offset; /* of UTC from the monotonic clock */
};

/* Starts inside a gap: the time since the store's last recorder. */
struct gaps gaps_new(struct store *store);

/* A gap that is open already keeps its first cause. */
void gaps_open(struct gaps *gaps, const char *cause);

/* Times on the two sides of a step of the host's clock cannot be compared, so that is a gap too. */
void gaps_watch_clock(struct gaps *gaps, struct status *status);

/* Call before storing a snapshot: a gap that the disk caused is not in the store yet. */
bool gaps_flush(struct gaps *gaps, GError **error);

/* Call once a snapshot is stored, and at the end. */
void gaps_close(struct gaps *gaps);

#endif
