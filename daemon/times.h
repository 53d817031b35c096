/* Durations and times as users type and read them. */
#ifndef DAEMON_TIMES_H
#define DAEMON_TIMES_H

#include "daemon/error.h"

#include <stdint.h>

/* Reads "250ms", "1.5s", "5m", "2h", "7d", "1w" or a sum such as "1h30m", up to 100 years. */
bool duration_parse(const char *text, int64_t *microseconds);

/* As duration_parse(), for a positive value of `option`. NULL text leaves the value as it is. */
bool duration_parse_option(const char *option, const char *text, int64_t *microseconds,
                           GError **error);

/* ISO 8601 in UTC, to the microsecond, so that it names the same instant as a POINT. */
char *time_format(int64_t time_us);

/* Reads "32768", "64MHz" or "1.5 GHz", from 1 Hz to 1 THz. */
bool frequency_parse(const char *text, uint64_t *hertz);

/* As frequency_parse(), for a value of `option`. NULL text leaves the value as it is. */
bool frequency_parse_option(const char *option, const char *text, uint64_t *hertz, GError **error);

/* Nanoseconds as "1.25 ms", or a plain count of ticks; ">" marks a lower bound. */
char *elapsed_format(bool in_ticks, uint64_t time, bool at_least);

#endif
