#include "daemon/store/database.h"

#include <zstd.h>

#define COMPRESSION_LEVEL 3
#define MAX_SIZE (1u << 30)

bool store_save_attachment(struct store *store, int64_t firmware, const char *name, GBytes *bytes,
                           GError **error)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    if (size > MAX_SIZE)
        return fail(error, "the store keeps no file over 1 GiB; build with less debug information");
    size_t room = ZSTD_compressBound(size);
    void *blob = g_malloc(room);
    g_autoptr(GBytes) compressed =
        g_bytes_new_take(blob, ZSTD_compress(blob, room, data, size, COMPRESSION_LEVEL));
    return query_run(store, NULL, error, "REPLACE INTO attachment VALUES (?, ?, ?)", "itb",
                     firmware, name, compressed);
}

GBytes *store_load_attachment(struct store *store, int64_t firmware, const char *name,
                              GError **error)
{
    g_autoptr(Query) query =
        query_start(store, error, "SELECT data FROM attachment WHERE firmware = ? AND name = ?",
                    "it", firmware, name);
    if (!query_next(query, error))
        return NULL;
    const void *blob = sqlite3_column_blob(query, 0);
    size_t blob_size = (size_t)sqlite3_column_bytes(query, 0);
    unsigned long long size = ZSTD_getFrameContentSize(blob, blob_size);
    g_autofree void *data = size <= MAX_SIZE ? g_try_malloc(size + 1) : NULL;
    if (data && ZSTD_decompress(data, size, blob, blob_size) == size)
        return g_bytes_new_take(g_steal_pointer(&data), size);
    store_damaged(store, name, error);
    return NULL;
}
