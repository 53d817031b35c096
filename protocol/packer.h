/* The target's side: answers a request for counters, in steps. It keeps nothing between requests.
 */
#ifndef PROTOCOL_PACKER_H
#define PROTOCOL_PACKER_H

#include "protocol/packing.h"

struct profd_stream {
    volatile uint8_t *next;
    volatile uint8_t *end;
    uint32_t hash;
};

struct profd_packer {
    /* The caller sets these five. Requests for anything but `memory` are left unanswered. */
    const volatile uint32_t *memory;
    uint32_t address; /* of `memory`, from the origin that the host counts from */
    uint32_t size;    /* of `memory`, in bytes */
    uint32_t boot_token;
    /* Copies 1 to PROFD_SPAN_MASKED counters. True if they are from one instant. */
    bool (*copy_at_once)(uint32_t *to, const volatile uint32_t *from, uint32_t counters);

    struct profd_stream request;
    struct profd_stream reply; /* `next` is the end of what has been written */
    bool overrun;
    uint8_t run_token;
    uint8_t run_length;
    uint32_t copy[2 * PROFD_SPAN_MASKED];
};

/* `capacity` is at least PROFD_CHECK_SIZE. The request may be any bytes, and may change. */
void profd_packer_begin(struct profd_packer *packer, volatile uint8_t *request, uint32_t size,
                        volatile uint8_t *reply, uint32_t capacity);

/* Answers one span. True when the reply is complete; then call profd_packer_begin() again. */
bool profd_packer_step(struct profd_packer *packer);

#endif
