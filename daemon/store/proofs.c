#include "daemon/store/proofs.h"

#include "daemon/store/database.h"

bool store_add_proofs(struct store *store, int64_t boot, uint32_t fingerprint, int64_t snapshot,
                      GBytes *news, GError **error)
{
    return query_run(store, NULL, error, "REPLACE INTO proof VALUES (?, ?, ?, ?)", "iiib", boot,
                     snapshot, (int64_t)fingerprint, news);
}

bool store_read_proofs(struct store *store, int64_t boot, uint32_t fingerprint,
                       proofs_visitor visit, void *context, GError **error)
{
    g_autoptr(Query) query = query_start(
        store, error,
        "SELECT snapshot, news FROM proof WHERE boot = ? AND fingerprint = ? ORDER BY snapshot",
        "ii", boot, (int64_t)fingerprint);
    while (query_next(query, error)) {
        const void *blob = sqlite3_column_blob(query, 1);
        g_autoptr(GBytes) news = g_bytes_new_static(blob, (size_t)sqlite3_column_bytes(query, 1));
        visit(context, sqlite3_column_int64(query, 0), news);
    }
    return !*error;
}
