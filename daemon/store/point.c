#include "daemon/store/point.h"

#include "daemon/store/database.h"
#include "daemon/times.h"

#include <inttypes.h>

#define MAX_NAME 1000

static bool parse_time(const char *text, int64_t *time_us)
{
    int64_t age = 0;
    if (duration_parse(text, &age)) {
        *time_us = g_get_real_time() - age;
        return true;
    }
    /* ISO 8601 may stop after the day or the minute; GLib wants the seconds. */
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GRegex) minutes = g_regex_new("[T ]\\d\\d:\\d\\d(?=$|[Z+-])", 0, 0, NULL);
    g_autofree char *full = strlen(text) == strlen("2000-01-01")
                                ? g_strconcat(text, "T00:00:00", NULL)
                                : g_regex_replace(minutes, text, -1, 0, "\\0:00", 0, NULL);
    g_autoptr(GDateTime) time = full ? g_date_time_new_from_iso8601(full, local) : NULL;
    if (time)
        *time_us = g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return time != NULL;
}

static bool resolve_number(struct store *store, int64_t number, int64_t *snapshot, GError **error)
{
    int64_t newest = 0;
    if (!query_run(store, snapshot, error, "SELECT id FROM snapshot WHERE id = ?", "i", number) ||
        !query_run(store, &newest, error, "SELECT max(id) FROM snapshot", ""))
        return false;
    return *snapshot != 0 || fail(error,
                                  "there is no snapshot %" PRId64 " (the newest is %" PRId64
                                  "); `profd log` lists them",
                                  number, newest);
}

bool point_resolve(struct store *store, const char *point, int64_t *snapshot, GError **error)
{
    int64_t value = 0;
    if (g_ascii_string_to_signed(point, 10, 0, INT64_MAX, &value, NULL))
        return resolve_number(store, value, snapshot, error);
    if (g_utf8_validate(point, -1, NULL) && parse_time(point, &value))
        return query_run(store, snapshot, error,
                         "SELECT id FROM snapshot WHERE time_us <= ? "
                         "ORDER BY time_us DESC, id DESC LIMIT 1",
                         "i", value);
    if (!query_run(store, snapshot, error, "SELECT max(snapshot) FROM mark WHERE name = ?", "t",
                   point))
        return false;
    return *snapshot != 0 ||
           fail(error,
                "'%s' is no mark, snapshot number, ISO 8601 time or age such as 5m; "
                "`profd log` lists the marks",
                point);
}

bool mark_extent(struct store *store, const char *name, char **start, char **end, GError **error)
{
    g_autoptr(Query) query = query_start(store, error,
                                         "SELECT snapshot FROM mark WHERE id >= (SELECT max(id) "
                                         "FROM mark WHERE name = ?) ORDER BY id LIMIT 2",
                                         "t", name);
    if (!query_next(query, error))
        return !*error && fail(error, "there is no mark '%s'; `profd log` lists the marks", name);
    *start = query_text(query, 0);
    *end = query_next(query, error) ? query_text(query, 0) : NULL;
    return !*error;
}

bool mark_name_check(const char *name, GError **error)
{
    if (strlen(name) > MAX_NAME || !g_utf8_validate(name, -1, NULL) ||
        !g_regex_match_simple("^\\P{Cc}+\\z", name, 0, 0))
        return fail_usage(error, "a mark's name is 1 to %d bytes of UTF-8 text on one line",
                          MAX_NAME);
    int64_t value = 0;
    if (g_ascii_string_to_signed(name, 10, 0, INT64_MAX, &value, NULL) || parse_time(name, &value))
        return fail_usage(error,
                          "--since would take '%s' for a snapshot number, a time or an age; "
                          "put a word before it",
                          name);
    return true;
}
