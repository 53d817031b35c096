/* Turns the ring's records into events with 64-bit times, however the records travelled. */
#ifndef DAEMON_CAPTURE_TRACE_RECORDS_H
#define DAEMON_CAPTURE_TRACE_RECORDS_H

#include "daemon/capture/trace_clock.h"
#include "daemon/capture/trace_source.h"
#include "daemon/trace/word_decoder.h"

/* Start with it zeroed, but for what its members ask. */
struct record_decoder {
    struct word_decoder words;
    struct trace_clock clock;
    uint64_t ticks; /* of the last record */
    bool begun;
};

/* What is known of the time of some records. */
struct record_timing {
    enum {
        TIMING_UNKNOWN,  /* they waited on the board for who knows how long */
        TIMING_OF_CLOCK, /* the clock showed `raw` in the interval, shortly after the last record */
        TIMING_OF_LAST,  /* the last record was written in the interval */
    } kind;
    uint32_t raw;
    int64_t after_us;
    int64_t before_us;
};

/* How many of the records are whole events, with no payload still to come. */
size_t records_whole(const struct profd_trace_record *records, size_t count);

/* Whether they look like the zeros or junk that a probe can read from a sleeping core. */
bool records_are_odd(const struct record_decoder *decoder, const struct profd_trace_record *records,
                     size_t count);

/* Appends the events, and sets the batch's anchor. `count` may be 0. */
void record_decoder_push(struct record_decoder *decoder, const struct profd_trace_record *records,
                         size_t count, const struct record_timing *timing,
                         struct trace_batch *batch);

#endif
