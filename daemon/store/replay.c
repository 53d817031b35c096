#include "daemon/store/replay.h"

#include "daemon/store/database.h"

#include <inttypes.h>

struct replay *replay_new(struct store *store, const struct layout *layout)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->store = store;
    replay->snapshot = snapshot_new();
    replay->changes = changes_new(layout);
    replay->image = changes_image(replay->changes);
    return replay;
}

void replay_free(struct replay *replay)
{
    snapshot_free(replay->snapshot);
    changes_free(replay->changes);
    g_free(replay);
}

bool replay_seek(struct replay *replay, int64_t number, GError **error)
{
    if (replay->number == number && number != 0)
        return true;
    int64_t keyframe = 0;
    if (!query_run(replay->store, &keyframe, error, "SELECT keyframe FROM snapshot WHERE id = ?",
                   "i", number))
        return false;
    if (keyframe == 0)
        return fail(error, "snapshot %" PRId64 " has just been pruned; try again", number);
    bool on_the_way = replay->number >= keyframe && replay->number < number;
    g_autoptr(Query) query = query_start(
        replay->store, error,
        "SELECT id, time_us, changes FROM snapshot WHERE id BETWEEN ? AND ? ORDER BY id", "ii",
        on_the_way ? replay->number + 1 : keyframe, number);
    replay->number = 0;
    while (query_next(query, error)) {
        int64_t id = sqlite3_column_int64(query, 0);
        const void *blob = sqlite3_column_blob(query, 2);
        if (!changes_decode(replay->changes, blob, (size_t)sqlite3_column_bytes(query, 2),
                            id == keyframe, id == number ? replay->snapshot : NULL))
            break;
        if (id == number) {
            replay->number = number;
            replay->snapshot->time_us = sqlite3_column_int64(query, 1);
            return true;
        }
    }
    g_autofree char *what = g_strdup_printf("snapshot %" PRId64, number);
    return !*error && store_damaged(replay->store, what, error);
}

bool boot_snapshot_until(struct store *store, int64_t boot, int64_t number, int64_t *found,
                         GError **error)
{
    return query_run(store, found, error, "SELECT max(id) FROM snapshot WHERE boot = ? AND id <= ?",
                     "ii", boot, number);
}

bool boot_snapshot_after(struct store *store, int64_t boot, int64_t number, int64_t *found,
                         GError **error)
{
    return query_run(store, found, error, "SELECT min(id) FROM snapshot WHERE boot = ? AND id > ?",
                     "ii", boot, number);
}
