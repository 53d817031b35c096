#include "daemon/store/event_prune.h"

#include "daemon/store/database.h"
#include "daemon/store/event_reader.h"
#include "daemon/store/event_summary.h"

/* A window's end moves a little as the clock's rate becomes better known. */
#define SPARE_CHUNKS 1
#define SPARE_ANCHORS 4

static bool prune_stretch(struct store *store, const struct stretch *stretch,
                          const struct window *window, GError **error)
{
    int64_t first = stretch->first_chunk + 1 + SPARE_CHUNKS;
    int64_t end = stretch->last_chunk - SPARE_CHUNKS;
    if (!query_run(store, NULL, error,
                   "DELETE FROM chunk WHERE stream = ? AND position >= ? AND position < ?", "iii",
                   stretch->stream, first, end))
        return false;
    /* A sum takes the largest summary that fits, so those below one that lies inside are idle.
     * But one with too many stacks was never stored. */
    for (unsigned level = 1; level < SUMMARY_LEVELS; level++) {
        int64_t size = summary_chunks(level);
        if (!query_run(store, NULL, error,
                       "DELETE FROM summary WHERE stream = ?1 AND level = ?2 "
                       "AND position >= ?3 AND position < ?4 AND EXISTS"
                       " (SELECT 1 FROM summary AS above WHERE stream = ?1 AND level = ?2 + 1"
                       "  AND above.position = summary.position / ?5 * ?5)",
                       "iiiii", stretch->stream, (int64_t)level - 1,
                       (first + size - 1) / size * size, end / size * size, size))
            return false;
    }
    return query_run(store, NULL, error,
                     "DELETE FROM anchor WHERE stream = ?1 AND time_us >"
                     " (SELECT time_us FROM anchor WHERE stream = ?1 AND time_us > ?2"
                     "  ORDER BY time_us LIMIT 1 OFFSET ?4) AND time_us <"
                     " (SELECT time_us FROM anchor WHERE stream = ?1 AND time_us < ?3"
                     "  ORDER BY time_us DESC LIMIT 1 OFFSET ?4)",
                     "iiii", stretch->stream, window->since_us, window->until_us,
                     (int64_t)SPARE_ANCHORS);
}

bool store_prune_events(struct store *store, const struct span *hole, GError **error)
{
    static const char time_of[] = "SELECT time_us FROM snapshot WHERE id = ?";
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
    struct window window = {
        .spans = g_array_append_vals(spans, hole, 1), .since = hole->since, .until = hole->until};
    if (!query_run(store, &window.since_us, error, time_of, "i", hole->since) ||
        !query_run(store, &window.until_us, error, time_of, "i", hole->until))
        return false;
    g_autoptr(GArray) stretches = stretches_in_window(store, &window, 0, error);
    for (unsigned i = 0; stretches && i < stretches->len && !*error; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        /* Sums made with no ELF at hand are made anew from the events. */
        if (stretch->knows_handlers)
            prune_stretch(store, stretch, &window, error);
    }
    return !*error;
}
