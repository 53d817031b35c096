#include "daemon/capture/trace_clock.h"

#include <glib.h>
#include <math.h>

/* Ticks in a microsecond. */
#define FASTEST_CLOCK 1200.0
/* How far the rate may wander, as that of an RC oscillator does. */
#define DRIFT 0.01

struct rate {
    double lowest, highest; /* ticks in a microsecond */
};

struct clock_anchor clock_anchor_between(uint64_t ticks, int64_t after_us, int64_t before_us)
{
    return (struct clock_anchor){ticks, after_us + (before_us - after_us) / 2,
                                 ABS(before_us - after_us) / 2 + 1};
}

static struct rate known_rate(const struct trace_clock *clock)
{
    double ticks = (double)(clock->last.ticks - clock->first.ticks);
    double time = (double)(clock->last.time_us - clock->first.time_us);
    double error = (double)(clock->last.error_us + clock->first.error_us);
    if (clock->stated_hz)
        return (struct rate){clock->stated_hz / 1e6 * (1 - DRIFT),
                             clock->stated_hz / 1e6 * (1 + DRIFT)};
    if (time <= 2 * error || ticks == 0)
        return (struct rate){0, FASTEST_CLOCK};
    return (struct rate){ticks / (time + error) * (1 - DRIFT),
                         ticks / (time - error) * (1 + DRIFT)};
}

/* -1 unless exactly one number of wraps fits the time that has passed. */
static int64_t unseen_wraps(const struct trace_clock *clock, const struct clock_anchor *reading)
{
    struct rate rate = known_rate(clock);
    double seen = (double)(reading->ticks - clock->last.ticks);
    double time = (double)(reading->time_us - clock->last.time_us);
    double error = (double)(reading->error_us + clock->last.error_us);
    double most = floor(((time + error) * rate.highest - seen) / (double)CLOCK_WRAP);
    double least = ceil(((time - error) * rate.lowest - seen) / (double)CLOCK_WRAP);
    if (most <= 0)
        return 0;
    return least == most ? (int64_t)most : -1;
}

bool trace_clock_follow(struct trace_clock *clock, struct clock_anchor *reading)
{
    int64_t wraps = clock->begun ? unseen_wraps(clock, reading) : 0;
    if (wraps > 0)
        reading->ticks += (uint64_t)wraps * CLOCK_WRAP;
    if (!clock->begun || wraps < 0)
        clock->first = *reading;
    clock->begun = true;
    clock->last = *reading;
    return wraps >= 0;
}
