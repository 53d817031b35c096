/* A stretch of one firmware's history, between two of the user's POINTs. */
#ifndef DAEMON_STORE_WINDOW_H
#define DAEMON_STORE_WINDOW_H

#include "daemon/store/store.h"

/* The domain of the error that a window holds no snapshot. */
#define WINDOW_EMPTY_ERROR g_quark_from_static_string("profd-window-empty")

/* The part of one boot that lies in a window: after snapshot `since`, up to snapshot `until`. */
struct span {
    int64_t boot;
    int64_t since; /* 0: from the start of the boot */
    int64_t until;
};

struct window {
    struct firmware_record *firmware;
    GArray *spans; /* of struct span, oldest first; never empty */
    /* The window as snapshot numbers and as UTC times. `since` and its time are 0 for "all". */
    int64_t since, until;
    int64_t since_us, until_us;
    bool open_ended;     /* no `until` was given, so events after the last snapshot count too */
    int64_t gaps;        /* times that recording broke off */
    int64_t other_boots; /* boots of other firmware, which the spans leave out */
};

/*
 * `since` and `until` are POINTs, or NULL. Takes the firmware of that id, or with 0 the newest in
 * the window. Fails if the window holds no snapshot of it.
 */
struct window *window_resolve(struct store *store, const char *since, const char *until,
                              int64_t firmware, GError **error);
void window_free(struct window *window);
typedef struct window Window;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_free)

#endif
