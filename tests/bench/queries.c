/* The CPU time of each query on a store, with the ELF parsed already, as in `profd serve`. */
#include "daemon/query/health.h"
#include "daemon/query/reader.h"
#include "daemon/query/series.h"

#include <time.h>

#define RUNS 5

static void keep_least(double *least_ms, clock_t *start)
{
    clock_t now = clock();
    double ms = (double)(now - *start) * 1000 / CLOCKS_PER_SEC;
    *least_ms = *least_ms > 0 ? MIN(*least_ms, ms) : ms;
    *start = now;
}

static bool measure(struct reader *reader, const char *store, const char *since, GError **error)
{
    struct selection selection = {.stores = (const char *[]){store, NULL}, .since = since};
    double table_ms = 0, series_ms = 0, health_ms = 0;
    for (int i = 0; i < RUNS; i++) {
        clock_t start = clock();
        g_autoptr(Table) table = reader_table(reader, &selection, error);
        keep_least(&table_ms, &start);
        g_autoptr(Series) series = table ? series_new(table, error) : NULL;
        keep_least(&series_ms, &start);
        g_autoptr(Health) health = series ? health_read(store, error) : NULL;
        keep_least(&health_ms, &start);
        if (!health)
            return false;
    }
    g_print("since %-9s table %.0f ms, series %.0f ms, health %.0f ms\n",
            since ? since : "the start", table_ms, series_ms, health_ms);
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Reader) reader = reader_new(NULL, &error);
    if (argc < 2)
        fail(&error, "usage: %s STORE [POINT]...", argv[0]);
    for (int i = 1; i < argc && !error; i++)
        measure(reader, argv[1], i > 1 ? argv[i] : NULL, &error);
    if (error)
        g_printerr("%s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
