/* Questions about the history whose cost does not grow with the number of snapshots. */
#ifndef DAEMON_STORE_OUTLINE_H
#define DAEMON_STORE_OUTLINE_H

#include "daemon/store/window.h"

struct snapshot_place {
    int64_t number; /* 0: there is no such snapshot */
    int64_t boot, firmware, keyframe, time_us;
};

/* The last snapshot at or before `number`. */
bool outline_snapshot(struct store *store, int64_t number, struct snapshot_place *place,
                      GError **error);

/* The boot's last snapshot at or before a time. */
bool outline_snapshot_at(struct store *store, const struct span *span, int64_t time_us,
                         struct snapshot_place *place, GError **error);

/* A span in terms that hold across stores. */
struct span_times {
    uint32_t token;
    int64_t first_us;           /* of the boot's first snapshot in this store */
    int64_t since_us, until_us; /* the first is 0 for the start of the boot */
};

bool outline_span(struct store *store, const struct span *span, struct span_times *times,
                  GError **error);

/*
 * Counts the gaps that begin in the window's spans or at its start. A gap within one boot loses no
 * counts, so it is lossy only if the boot has events or samples.
 */
bool outline_gaps(struct store *store, const struct window *window, uint64_t *gaps, uint64_t *lossy,
                  GError **error);

/* All of the store's gaps. `open_cause` is that of one after the newest snapshot, or NULL. */
bool outline_all_gaps(struct store *store, int64_t *count, char **open_cause, GError **error);

/* Sets each to true if the store has any, and else leaves it. */
bool outline_sources(struct store *store, bool *has_events, bool *has_samples, GError **error);

enum landmark_kind {
    LANDMARK_BOOT,
    LANDMARK_MARK,
    LANDMARK_GAP,
    LANDMARK_KINDS,
};

struct landmark {
    enum landmark_kind kind;
    const char *store; /* its path, which lives as long as the store is open */
    int64_t snapshot;  /* a boot's first, a mark's own, or the last before a gap */
    int64_t time_us;   /* of that snapshot */
    int64_t end_us;    /* of a gap: the next snapshot, or 0 while it lasts */
    char *label;       /* "boot 3", a mark's name, or a gap's cause */
};

/* An empty array of struct landmark that frees their labels. */
GArray *landmarks_new(void);

/* Appends those of one kind in the window, oldest first. */
bool outline_landmarks(struct store *store, const struct window *window, enum landmark_kind kind,
                       GArray *landmarks, GError **error);

#endif
