/*
 * Thinning old history. Counts are cumulative, so what is left still gives the totals of every
 * boot, and of every window between marks. Safe beside a recorder and readers.
 */
#ifndef DAEMON_STORE_PRUNE_H
#define DAEMON_STORE_PRUNE_H

#include "daemon/store/store.h"

#define STORE_TOO_FULL                                                                             \
    "the store is over its size limit with only its ELFs, boots, marks and gaps left; raise the "  \
    "limit, or start a new store"

/* Thins what lies before snapshot `before` down to its keyframes. Adds to `removed`. */
bool store_prune(struct store *store, int64_t before, int64_t *removed, GError **error);

/* Thins from the oldest on, and ever harder, until the store fits in `size` bytes or cannot. */
bool store_prune_to_size(struct store *store, int64_t size, int64_t *removed, GError **error);

/* The bytes that the store's contents take. */
bool store_size(struct store *store, int64_t *size, GError **error);

#endif
