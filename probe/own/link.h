/*
 * A board's own link, as a probe. Reads and writes reach the agent's regions, and fault anywhere
 * else. One request is under way at a time, and is repeated until it has its reply.
 */
#ifndef PROBE_OWN_LINK_H
#define PROBE_OWN_LINK_H

#include "probe/live.h"
#include "protocol/block.h"
#include "protocol/frame.h"
#include "protocol/message.h"

#define OWN_LONGEST_REQUEST FRAME_BYTES(MESSAGE_DATA + MESSAGE_LONGEST_WRITE)

struct own_link;

/* What moves the bytes. */
struct own_carrier {
    /* May drop bytes that it has no room for. Does not call back. */
    void (*send)(struct own_link *link, const uint8_t *bytes, size_t size);
    /* Ends with own_link_closed(). */
    void (*close)(struct own_link *link);
    const char *also_check; /* when nothing answers; starts with a comma, or is empty */
};

/* How many words a request may move; fewer after a loss, so that some get through. */
struct own_stride {
    uint32_t words;
    uint32_t longest;
    unsigned clean_exchanges;
};

/* A carrier's state starts with this, and is from g_malloc(). */
struct own_link {
    struct live_probe live;
    unsigned baud; /* set by a carrier whose bytes take time */

    /* Private. */
    const struct own_carrier *carrier;
    struct block block;
    struct own_stride reads, writes;
    uint32_t sequence;

    struct {
        enum message_kind kind; /* 0 with no request under way */
        uint32_t region, place, count;
        uint32_t first_count; /* a late reply may be to that */
        unsigned attempts;
        unsigned waited_ms;
        uint32_t progress; /* words of the reply, in this attempt */
        uint64_t heard_ms;
        uint64_t longest_silence_ms;
    } request;
    unsigned patience_ms;
    uv_timer_t timer;

    struct frame_decoder decoder;
    uint32_t reply[MESSAGE_DATA + MESSAGE_LONGEST_READ + 1];

    probe_done closed;
    void *closed_context;
};

/* Answers the request with an error, and returns false, if its options need a debug probe. */
bool own_link_accepts(const struct probe_request *request);

/* The carrier then opens, sets the probe's name, and calls one of the next two. */
void own_link_init(struct own_link *link, const struct own_carrier *carrier,
                   const struct probe_request *request);
void own_link_greet(struct own_link *link);
/* Takes `error`. For any time at which the carrier fails; a later call does nothing. */
void own_link_fail(struct own_link *link, GError *error);

void own_link_receive(struct own_link *link, const uint8_t *bytes, size_t size);

/* A probe_done whose context is the link, which it frees. */
void own_link_closed(void *context, const GError *unused);

#endif
