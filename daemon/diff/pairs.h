/* Finding each function of one build in another. */
#ifndef DAEMON_DIFF_PAIRS_H
#define DAEMON_DIFF_PAIRS_H

#include "daemon/query/table.h"

/* A row is NULL where that build lacks the function. */
struct pair {
    const struct table_row *a, *b;
};

struct comparison {
    const struct table *a, *b;
    GArray *pairs;    /* of struct pair, by label */
    bool times_agree; /* both sides measured time, by the same means and in the same unit */
    GPtrArray *idle;  /* rows for functions that a build has, but that nothing saw run */
};

/*
 * Functions match by symbol. Static ones must also be in files of the same name; among several, the
 * paths that end most alike match. The tables must outlive the comparison.
 */
struct comparison *comparison_new(const struct table *a, const struct table *b);
void comparison_free(struct comparison *comparison);
typedef struct comparison Comparison;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

static inline const struct pair *comparison_pair(const struct comparison *comparison, unsigned i)
{
    return &g_array_index(comparison->pairs, struct pair, i);
}

static inline const struct function_name *pair_function(const struct pair *pair)
{
    return (pair->b ? pair->b : pair->a)->function;
}

/* The time that is compared: that of one call by events, and self time by samples; or negative. */
double compared_time(const struct table *table, const struct table_row *row);

/* In percent; infinite from zero. */
double percent_rise(double before, double after);

#endif
