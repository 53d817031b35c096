/* What a store holds, in order, as `profd log` shows it. */
#ifndef DAEMON_STORE_HISTORY_H
#define DAEMON_STORE_HISTORY_H

#include "daemon/store/store.h"

#include <jansson.h>

/*
 * An object of the arrays firmware, boots, snapshots, marks and gaps; docs/recording.md gives their
 * fields. `snapshots` holds only the newest `max_snapshots`.
 */
json_t *store_history(struct store *store, int64_t max_snapshots, GError **error);

#endif
