#ifndef DAEMON_STORE_SCHEMA_H
#define DAEMON_STORE_SCHEMA_H

#include "daemon/store/store.h"

/* Refuses a database that is not a store of a known format. Fills an empty one if `create`. */
bool schema_prepare(struct store *store, bool create, GError **error);

#endif
