/* Turns the words of docs/trace-format.md into events, whichever route they took. */
#ifndef DAEMON_TRACE_WORD_DECODER_H
#define DAEMON_TRACE_WORD_DECODER_H

#include "daemon/trace/event.h"

#include <glib.h>

/* Start with it zeroed, but for `events`. The subject of any site's event is the site's offset. */
struct word_decoder {
    GArray *events;   /* of struct event, appended to; the caller's */
    uint32_t waiting; /* the word whose payload comes next, or 0 */
    uint32_t lost;    /* the target's count of dropped events, as far as it has been told */
    uint32_t setting;
};

/* Takes an event's word or, if one is waiting, its payload. A word of no known kind is a loss. */
void word_decoder_push(struct word_decoder *decoder, uint32_t word, uint64_t ticks);

/* Takes both at once. */
void word_decoder_push_pair(struct word_decoder *decoder, uint32_t word, uint32_t payload,
                            uint64_t ticks);

/* Marks that `count` events, or EVENT_LOSS_UNKNOWN, are missing here. */
void word_decoder_lose(struct word_decoder *decoder, uint32_t count, uint64_t ticks);

#endif
