#include "daemon/capture/trace_records.h"

#include "protocol/trace_word.h"

#define ODD_SILENCE (1u << 28)
/* A silence this close to a whole wrap is a clock that was set back, as delay routines do. */
#define LONGEST_SILENCE (UINT32_MAX - (1u << 26))

size_t records_whole(const struct profd_trace_record *records, size_t count)
{
    size_t next = 0;
    while (next < count)
        next += 1u + trace_word_has_payload(records[next].word);
    return next > count ? count - 1 : count;
}

bool records_are_odd(const struct record_decoder *decoder, const struct profd_trace_record *records,
                     size_t count)
{
    uint32_t time = (uint32_t)decoder->ticks;
    for (size_t i = 0; i < count; time = records[i++].time)
        if (records[i].time - time >= ODD_SILENCE || (records[i].word | records[i].time) == 0)
            return true;
    return false;
}

/* Returns the ticks by which the records are later than their own times tell: whole wraps. */
static uint64_t follow_clock(struct record_decoder *decoder, uint64_t last_record,
                             const struct record_timing *timing, struct trace_batch *batch)
{
    struct trace_clock *clock = &decoder->clock;
    uint64_t ticks = last_record;
    if (timing->kind == TIMING_OF_CLOCK)
        ticks = clock_next(MAX(last_record, clock->last.ticks), timing->raw);
    struct clock_anchor reading = clock_anchor_between(ticks, timing->after_us, timing->before_us);
    /* A clock that is read at every visit has unseen wraps only if the host stalled, and then
     * nothing tells between which of the waiting records they came. */
    if (!trace_clock_follow(clock, &reading) ||
        (timing->kind == TIMING_OF_CLOCK && reading.ticks != ticks)) {
        batch->clock_broke = true;
        return 0;
    }
    batch->anchor = reading;
    return (reading.ticks - last_record) & ~(CLOCK_WRAP - 1);
}

void record_decoder_push(struct record_decoder *decoder, const struct profd_trace_record *records,
                         size_t count, const struct record_timing *timing,
                         struct trace_batch *batch)
{
    uint64_t last = decoder->ticks;
    for (size_t i = 0; i < count; i++)
        last = clock_next(last, records[i].time);
    uint64_t ticks = decoder->ticks;
    if (timing->kind == TIMING_OF_CLOCK || (timing->kind == TIMING_OF_LAST && count > 0))
        ticks += follow_clock(decoder, last, timing, batch);
    if (batch->clock_broke)
        word_decoder_lose(&decoder->words, EVENT_LOSS_UNKNOWN, 0);

    for (size_t i = 0; i < count; i++) {
        bool set_back = decoder->begun && records[i].time - (uint32_t)ticks > LONGEST_SILENCE;
        ticks = clock_next(ticks, records[i].time);
        if (set_back)
            word_decoder_lose(&decoder->words, EVENT_LOSS_UNKNOWN, ticks);
        word_decoder_push(&decoder->words, records[i].word, ticks);
        decoder->ticks = ticks;
        decoder->begun = true;
    }
}
