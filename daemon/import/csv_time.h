/* When each row of a CSV capture was sampled. */
#ifndef DAEMON_IMPORT_CSV_TIME_H
#define DAEMON_IMPORT_CSV_TIME_H

#include "daemon/import/wave.h"

/* Start with it zeroed. With no column of times, each row is one sample. */
struct csv_clock {
    bool from_sigrok;
    double unit_ns; /* 0 for samples, or for a column with no unit */
    bool counts_samples;
    bool started;
    uint64_t rows;
    int64_t origin; /* the whole units, or the UTC seconds, of the first row */
};

/* Whether a column with that title holds times. If so, takes its unit. */
bool csv_clock_take_title(struct csv_clock *clock, const char *title);

/* `cell` is NULL with no column of times; it is changed. */
bool csv_clock_read(struct csv_clock *clock, struct wave *wave, char *cell, int64_t *time_ns,
                    GError **error);

#endif
