/* Coverage over time, with the boots, marks and gaps beside it. Its size is bounded. */
#ifndef DAEMON_QUERY_SERIES_H
#define DAEMON_QUERY_SERIES_H

#include "daemon/query/table.h"
#include "daemon/store/outline.h"

#define SERIES_POINTS 100
#define SERIES_MAX_LANDMARKS 1000 /* of each kind; the newest are kept */

/* What had run since the window began. It only rises, and ends with the table's totals. */
struct series_point {
    int64_t time_us; /* of a snapshot */
    uint64_t regions_run;
    uint64_t functions_run;
};

struct series {
    GArray *points;    /* of struct series_point, by time; at most SERIES_POINTS + 1 */
    GArray *landmarks; /* of struct landmark, by time */
    uint64_t landmarks_left_out;
};

/* Of the table's window. It must not outlive the table. */
struct series *series_new(const struct table *table, GError **error);
void series_free(struct series *series);
typedef struct series Series;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

#endif
