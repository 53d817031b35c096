#ifndef DAEMON_STORE_EVENT_PRUNE_H
#define DAEMON_STORE_EVENT_PRUNE_H

#include "daemon/store/window.h"

/* Drops the events inside a span in which no window can end, and keeps their sums. */
bool store_prune_events(struct store *store, const struct span *hole, GError **error);

#endif
