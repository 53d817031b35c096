#ifndef DAEMON_STORE_POINT_H
#define DAEMON_STORE_POINT_H

#include "daemon/store/store.h"

/*
 * The snapshot that a user's POINT names: a number, a mark (its newest use), an ISO 8601 time
 * (local unless it has a zone) or an age. A time names the last snapshot at or before it, or 0.
 */
bool point_resolve(struct store *store, const char *point, int64_t *snapshot, GError **error);

/* Refuses, as bad usage, a name that could not serve as a POINT. */
bool mark_name_check(const char *name, GError **error);

/* The newest mark of that name and the next mark after it, as POINTs. `end` is NULL with none. */
bool mark_extent(struct store *store, const char *name, char **start, char **end, GError **error);

#endif
