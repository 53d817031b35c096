/* Many writes that enter the store together or not at all. */
#ifndef DAEMON_STORE_BATCH_H
#define DAEMON_STORE_BATCH_H

#include "daemon/store/store.h"

/* After a write has failed, the batch must end. */
bool batch_begin(struct store *store, GError **error);

/* Keeps the writes if they succeeded, else undoes them. True once they are kept. */
bool batch_end(struct store *store, bool succeeded, GError **error);

/* A boot with no token, which boot_writer_resume() must give a snapshot within the batch. */
bool batch_add_boot(struct store *store, int64_t firmware, int64_t *boot, GError **error);

#endif
