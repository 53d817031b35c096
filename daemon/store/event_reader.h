/* Reading events back. The work follows the size of the window, not that of the history. */
#ifndef DAEMON_STORE_EVENT_READER_H
#define DAEMON_STORE_EVENT_READER_H

#include "daemon/store/event_clock.h"
#include "daemon/store/window.h"
#include "daemon/trace/call_tree.h"

/* The part of one stream that lies in a window. */
struct stretch {
    struct store *store;
    int64_t stream;
    int64_t boot;
    struct tick_range range;
    struct tick_rate rate;
    int64_t first_chunk, last_chunk;
    bool knows_handlers; /* its stored stacks and summaries do */
};

/* Of struct stretch, oldest first; may be empty. `stated_rate`, unless 0, replaces the streams'. */
GArray *stretches_in_window(struct store *store, const struct window *window, uint64_t stated_rate,
                            GError **error);

/* `handlers` is from handlers_find(). */
bool stretch_walk(struct store *store, const struct stretch *stretch, GArray *handlers,
                  const struct visitor *visitor, GError **error);

/* Adds to `tree` what a walk would, in ticks, but mostly from summaries. */
bool stretch_sum(struct store *store, const struct stretch *stretch, GArray *handlers,
                 struct call_tree *tree, GError **error);

#endif
