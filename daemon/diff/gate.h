/* Whether B is too much worse than A, or the recordings cannot tell. */
#ifndef DAEMON_DIFF_GATE_H
#define DAEMON_DIFF_GATE_H

#include "daemon/diff/pairs.h"

enum threshold {
    THRESHOLD_COVERAGE,          /* points that the whole may lose */
    THRESHOLD_FUNCTION_COVERAGE, /* points that any one function may lose */
    THRESHOLD_CALLS,             /* percent that any function's calls may rise */
    THRESHOLD_TIME,              /* the same for compared_time() */
    THRESHOLDS,
};

/* Their options, without the dashes. */
extern const char *const threshold_names[THRESHOLDS];

struct gate {
    double limits[THRESHOLDS]; /* negative where there is none */
    /* Functions below these in B are too small for the limits on calls and on time. */
    uint64_t min_calls, min_time_ns;
};

bool gate_is_set(const struct gate *gate);

/* A sentence for each reason to fail; empty if B passes, or if no limit is set. */
GPtrArray *gate_judge(const struct gate *gate, const struct comparison *comparison);

#endif
