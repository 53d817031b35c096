/* The boots, snapshots, marks and gaps of a window, to show beside its events. */
#ifndef DAEMON_STORE_TIMELINE_H
#define DAEMON_STORE_TIMELINE_H

#include "daemon/store/window.h"

enum milestone_kind {
    MILESTONE_BOOT,
    MILESTONE_SNAPSHOT,
    MILESTONE_MARK,
    MILESTONE_GAP
};

struct milestone {
    enum milestone_kind kind;
    int64_t boot;
    int64_t time_us; /* of a boot: its first snapshot */
    int64_t end_us;  /* of a gap: the next snapshot, if there is one; else as `time_us` */
    const char *label;
};

/* In the order of their snapshots. Stops once `visit` has set the error. */
bool timeline_visit(struct store *store, const struct window *window,
                    void (*visit)(void *context, const struct milestone *milestone, GError **error),
                    void *context, GError **error);

#endif
