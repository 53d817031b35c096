/*
 * The wires of a bus do not change at one instant, so an analyser sees values that nobody wrote.
 * This tells how long those last, from the capture itself.
 */
#ifndef DAEMON_IMPORT_SKEW_H
#define DAEMON_IMPORT_SKEW_H

#include "daemon/trace/ids.h"

/* A value on the bus, and for how long it stayed. */
struct dwell {
    uint64_t value;
    uint64_t start_ns, length_ns;
    uint64_t line;
};

/* Start with it zeroed, but for `ids`. */
struct skew_survey {
    const struct trace_ids *ids;
    uint64_t count;
    uint64_t payload_at; /* the count when an event with a payload was last seen */
    struct dwell before, middle;
    struct dwell longest_false; /* no id, and made of bits of its two neighbours */
    struct dwell shortest_true; /* with a bit that neither neighbour has */
    bool any_false, any_true;
};

void skew_survey_add(struct skew_survey *survey, const struct dwell *dwell);

/* The longest that a value may last and not count. `sample_rate` may be 0. */
bool skew_survey_result(const struct skew_survey *survey, uint64_t sample_rate, uint64_t *skew_ns,
                        GError **error);

#endif
