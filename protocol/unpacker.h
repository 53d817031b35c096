/* The host's side: writes a request for counters, and decodes the untrusted reply. */
#ifndef PROTOCOL_UNPACKER_H
#define PROTOCOL_UNPACKER_H

#include "protocol/packing.h"

#include <stddef.h>

struct packed_span {
    uint32_t address;     /* from the mailbox, and a multiple of 4 */
    uint32_t counters;    /* 1 to PROFD_SPAN_LIMIT */
    const uint8_t *known; /* their values at any earlier times of this boot, little-endian */

    /* From the reply. */
    uint8_t values[8 * PROFD_SPAN_LIMIT];
    bool still;
    size_t packed_size;
};

/* What the span adds to a request, which is PROFD_NONCE_SIZE with none. */
size_t span_request_size(const struct packed_span *span);

/* Returns the size written. */
size_t request_write(uint8_t *request, uint32_t nonce, const struct packed_span *spans,
                     size_t count);

struct reply {
    const uint8_t *bytes;
    size_t size;
    uint32_t boot_token; /* of the boot that it must come from */
};

/*
 * Fills in the spans that the reply answers, which are the first `answered`. False unless it is the
 * intact reply to `request`; then what was filled in is junk.
 */
bool reply_read(struct reply reply, const uint8_t *request, struct packed_span *spans, size_t count,
                size_t *answered);

#endif
