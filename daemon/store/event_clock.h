/* Between the ticks of a stream and UTC, by the stream's anchors. */
#ifndef DAEMON_STORE_EVENT_CLOCK_H
#define DAEMON_STORE_EVENT_CLOCK_H

#include "daemon/store/store.h"
#include "daemon/trace/walker.h"

struct tick_rate {
    double hertz;  /* 0 if it is not known */
    bool measured; /* else it is as somebody stated it, and has no `error` */
    double error;  /* a fraction of `hertz` */
    bool stops;    /* the clock was seen to stand still */
};

/*
 * The rate in `range`. The stated one, unless it is 0 or the anchors refute it. No rate is measured
 * for a clock that stops in sleep or changes speed, or from too short a recording.
 */
bool clock_rate(struct store *store, int64_t stream, struct tick_range range, uint64_t stated,
                struct tick_rate *rate, GError **error);

/* Each fills in `at` from the one field that its name gives. Past the anchors they use `hertz`. */
bool clock_at_time(struct store *store, int64_t stream, double hertz, struct clock_anchor *at,
                   GError **error);
bool clock_at_ticks(struct store *store, int64_t stream, double hertz, struct clock_anchor *at,
                    GError **error);

/*
 * As clock_at_time(), for a snapshot's time. A recorder takes all events just before each, so this
 * is the reading of the clock that came with them: one that stops in sleep cannot be interpolated.
 */
bool clock_at_snapshot(struct store *store, int64_t stream, double hertz, struct clock_anchor *at,
                       GError **error);

#endif
