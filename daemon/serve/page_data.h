/* What the page is told. daemon/serve/page/types.d.ts gives the fields. */
#ifndef DAEMON_SERVE_PAGE_DATA_H
#define DAEMON_SERVE_PAGE_DATA_H

#include "daemon/query/series.h"

/* The figures of a window. The names of its functions are the greater part, and are optional. */
json_t *page_window(const struct table *table, bool with_names);

/* Coverage over time, and the whole window with its names. */
json_t *page_overview(const struct table *table, const struct series *series);

/* Stands in for any of the above. */
json_t *page_failure(const GError *error);

/* The distinct source files of the table's rows, as the names list them. The table owns each. */
GPtrArray *page_files(const struct table *table);

/* Takes `value`. */
GBytes *page_serialize(json_t *value);

#endif
