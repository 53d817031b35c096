/* The line counts of an lcov tracefile, by source file. */
#ifndef DAEMON_SERVE_LINE_COUNTS_H
#define DAEMON_SERVE_LINE_COUNTS_H

#include <glib.h>
#include <jansson.h>

struct line_counts;

struct line_counts *line_counts_new(GBytes *tracefile);
/* Any thread may use these. */
struct line_counts *line_counts_ref(struct line_counts *counts);
void line_counts_unref(struct line_counts *counts);
typedef struct line_counts LineCounts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineCounts, line_counts_unref)

/* An array of [line, count, branches taken, branches] by rising line; empty for an unknown file. */
json_t *line_counts_json(const struct line_counts *counts, const char *path);

#endif
