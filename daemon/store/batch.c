#include "daemon/store/batch.h"

#include "daemon/store/database.h"

bool batch_begin(struct store *store, GError **error)
{
    store->in_batch = transaction_begin(store, error);
    return store->in_batch;
}

bool batch_end(struct store *store, bool succeeded, GError **error)
{
    store->in_batch = false;
    return transaction_end(store, succeeded, error);
}

bool batch_add_boot(struct store *store, int64_t firmware, int64_t *boot, GError **error)
{
    return query_run(store, boot, error,
                     "INSERT INTO boot (firmware, token) VALUES (?, 0) RETURNING id", "i",
                     firmware);
}
