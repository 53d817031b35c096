#include "tests/support/stored_events.h"

#include "daemon/trace/chunk.h"

#include <criterion/criterion.h>
#include <sqlite3.h>

static sqlite3_stmt *prepare(const char *query)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    cr_assert_eq(sqlite3_open_v2("profd.db", &database, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
    sqlite3_busy_timeout(database, 60000);
    cr_assert_eq(sqlite3_prepare_v2(database, query, -1, &statement, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(database));
    return statement;
}

static void finish(sqlite3_stmt *statement)
{
    sqlite3 *database = sqlite3_db_handle(statement);
    sqlite3_finalize(statement);
    sqlite3_close(database);
}

int64_t ask_store(const char *query)
{
    sqlite3_stmt *statement = prepare(query);
    cr_assert_eq(sqlite3_step(statement), SQLITE_ROW, "%s", query);
    int64_t answer = sqlite3_column_int64(statement, 0);
    finish(statement);
    return answer;
}

void take_stored_events(event_taker take, void *context)
{
    g_autofree struct event *events = g_new(struct event, CHUNK_MAX_EVENTS);
    sqlite3_stmt *chunks =
        prepare("SELECT events, start_ticks FROM chunk ORDER BY stream, position");
    while (sqlite3_step(chunks) == SQLITE_ROW) {
        size_t count = 0;
        const void *blob = sqlite3_column_blob(chunks, 0);
        cr_assert(chunk_decode(blob, (size_t)sqlite3_column_bytes(chunks, 0),
                               (uint64_t)sqlite3_column_int64(chunks, 1), events, &count));
        take(context, events, count);
    }
    finish(chunks);
}

static void append(void *context, const struct event *events, size_t count)
{
    g_array_append_vals(context, events, (unsigned)count);
}

GArray *stored_events(void)
{
    GArray *events = g_array_new(false, false, sizeof(struct event));
    take_stored_events(append, events);
    return events;
}

void change_store(const char *sql)
{
    sqlite3 *database = NULL;
    cr_assert_eq(sqlite3_open("profd.db", &database), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}
