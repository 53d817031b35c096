#include "daemon/store/timeline.h"

#include "daemon/store/database.h"

#define IN_WINDOW " snapshot.id BETWEEN ?1 AND ?2 "

/* The first column is an enum milestone_kind. */
static const char milestones[] =
    "SELECT 0, boot, time_us, time_us, 'boot ' || boot, id AS number FROM snapshot WHERE" IN_WINDOW
    "AND id = (SELECT min(id) FROM snapshot AS first WHERE first.boot = snapshot.boot) "
    "UNION ALL SELECT 1, boot, time_us, time_us, 'snapshot ' || id, id FROM snapshot "
    "WHERE" IN_WINDOW "UNION ALL SELECT 2, boot, time_us, time_us, name, snapshot.id FROM mark "
    "JOIN snapshot ON snapshot.id = mark.snapshot WHERE" IN_WINDOW
    "UNION ALL SELECT 3, snapshot.boot, snapshot.time_us, coalesce(next.time_us, snapshot.time_us),"
    " cause, snapshot.id FROM gap JOIN snapshot ON snapshot.id = after_snapshot "
    "LEFT JOIN snapshot AS next"
    " ON next.id = (SELECT min(id) FROM snapshot WHERE id > after_snapshot) "
    "WHERE" IN_WINDOW "AND (snapshot.id < ?2 OR ?3) ORDER BY number, 1";

bool timeline_visit(struct store *store, const struct window *window,
                    void (*visit)(void *context, const struct milestone *milestone, GError **error),
                    void *context, GError **error)
{
    g_autoptr(Query) query = query_start(store, error, milestones, "iii", window->since,
                                         window->until, (int64_t)window->open_ended);
    while (!*error && query_next(query, error)) {
        g_autofree char *label = query_text(query, 4);
        struct milestone milestone = {
            (enum milestone_kind)sqlite3_column_int(query, 0), sqlite3_column_int64(query, 1),
            sqlite3_column_int64(query, 2), sqlite3_column_int64(query, 3), label ? label : ""};
        visit(context, &milestone, error);
    }
    return !*error;
}
