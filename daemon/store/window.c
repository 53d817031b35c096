#include "daemon/store/window.h"

#include "daemon/store/database.h"
#include "daemon/store/point.h"

#include <inttypes.h>

void window_free(struct window *window)
{
    g_clear_pointer(&window->firmware, firmware_record_free);
    g_array_unref(window->spans);
    g_free(window);
}

#define fail_empty(error, ...) (g_set_error(error, WINDOW_EMPTY_ERROR, 0, __VA_ARGS__), false)

static bool resolve_ends(struct store *store, const char *since, const char *until,
                         struct window *window, GError **error)
{
    static const char time_of[] = "SELECT time_us FROM snapshot WHERE id = ?";
    if (!query_run(store, &window->until, error, "SELECT max(id) FROM snapshot", ""))
        return false;
    if (window->until == 0)
        return fail_empty(error, "the store %s holds no snapshot; record one with `profd --probe`",
                          store->path);
    if ((since && !point_resolve(store, since, &window->since, error)) ||
        (until && !point_resolve(store, until, &window->until, error)))
        return false;
    if (window->since >= window->until)
        return fail_empty(error,
                          "the window is empty: it starts after snapshot %" PRId64
                          " and ends with snapshot %" PRId64 "; `profd log` shows what there is",
                          window->since, window->until);
    return query_run(store, &window->since_us, error, time_of, "i", window->since) &&
           query_run(store, &window->until_us, error, time_of, "i", window->until);
}

static bool find_spans(struct store *store, struct window *window, GError **error)
{
    g_autoptr(Query) query = query_start(
        store, error,
        "SELECT id, firmware,"
        " (SELECT max(id) FROM snapshot WHERE snapshot.boot = boot.id AND id <= ?1),"
        " (SELECT max(id) FROM snapshot WHERE snapshot.boot = boot.id AND id <= ?2) AS last "
        "FROM boot WHERE last > ?1 ORDER BY last",
        "ii", window->since, window->until);
    while (query_next(query, error)) {
        struct span span = {sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 2),
                            sqlite3_column_int64(query, 3)};
        if (sqlite3_column_int64(query, 1) == window->firmware->id)
            g_array_append_val(window->spans, span);
        else
            window->other_boots++;
    }
    if (*error)
        return false;
    return window->spans->len > 0 ||
           fail_empty(error,
                      "the window holds no snapshot of firmware %s; `profd log` shows when it ran",
                      window->firmware->identity.name);
}

struct window *window_resolve(struct store *store, const char *since, const char *until,
                              int64_t firmware, GError **error)
{
    g_autoptr(Window) window = g_new0(struct window, 1);
    window->spans = g_array_new(false, false, sizeof(struct span));
    window->open_ended = until == NULL;
    if (!resolve_ends(store, since, until, window, error) ||
        (firmware == 0 &&
         !query_run(store, &firmware, error,
                    "SELECT firmware FROM boot WHERE id = (SELECT boot FROM snapshot WHERE id = ?)",
                    "i", window->until)))
        return NULL;
    window->firmware = store_firmware(store, firmware, error);
    if (!window->firmware || !find_spans(store, window, error) ||
        !query_run(store, &window->gaps, error,
                   "SELECT count(DISTINCT after_snapshot) FROM gap WHERE after_snapshot >= ? "
                   "AND (after_snapshot < ?2 OR (?3 AND after_snapshot = ?2))",
                   "iii", window->since, window->until, (int64_t)(until == NULL)))
        return NULL;
    return g_steal_pointer(&window);
}
