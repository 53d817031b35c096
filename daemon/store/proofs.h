/* What a recorder proved as it went; see daemon/proof/news.h. */
#ifndef DAEMON_STORE_PROOFS_H
#define DAEMON_STORE_PROOFS_H

#include "daemon/store/store.h"

/* `fingerprint` names the numbering that the news uses. */
bool store_add_proofs(struct store *store, int64_t boot, uint32_t fingerprint, int64_t snapshot,
                      GBytes *news, GError **error);

/* Visits the boot's news that has that fingerprint, oldest first. `news` is borrowed. */
typedef void (*proofs_visitor)(void *context, int64_t snapshot, GBytes *news);
bool store_read_proofs(struct store *store, int64_t boot, uint32_t fingerprint,
                       proofs_visitor visit, void *context, GError **error);

#endif
