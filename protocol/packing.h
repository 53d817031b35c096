/* What both sides of a request for packed counters agree on. docs/protocol.md gives the bytes. */
#ifndef PROTOCOL_PACKING_H
#define PROTOCOL_PACKING_H

#include "profd/attributes.h"

#include <stdbool.h>
#include <stdint.h>

/* These three count 64-bit counters. */
#define PROFD_SPAN_LIMIT 256u /* a span is what the host wants from one instant */
#define PROFD_SPAN_MASKED 24u /* a span of no more can be copied with interrupts masked */
#define PROFD_GROUP 16u       /* a span is compared with the host's copy in groups of so many */

#define PROFD_NONCE_SIZE 4u
#define PROFD_CHECK_SIZE 4u
#define PROFD_SPAN_WIDE 1u /* in a span's address: its digests include the high words' sums */

/* The first byte of each item of a reply. */
enum profd_token {
    PROFD_TOKEN_ZEROS = 0x00,     /* plus n - 1: n counters are zero */
    PROFD_TOKEN_UNCHANGED = 0x10, /* plus n - 1: n groups are as the host has them */
    PROFD_TOKEN_REPEAT = 0x20,    /* the span's last value that was not zero, again */
    PROFD_TOKEN_STILL = 0x30,     /* ends a span that is from one instant */
    PROFD_TOKEN_MOVING = 0x31,    /* ends a span that changed while it was read */
    PROFD_TOKEN_SMALL = 0x40,     /* plus a value below 64 */
    PROFD_TOKEN_LARGE = 0x80,     /* starts the value in LEB128, of at least two bytes */
};
#define PROFD_RUN_LIMIT 16u

/*
 * The sums of some counters' low and high words. Neither can wrap, and counts and bit sets only
 * move one way, so the digest changes exactly when a counter does.
 */
struct profd_digest {
    uint64_t low;
    uint64_t high;
};

void profd_digest(struct profd_digest *digest, const volatile uint32_t *words, uint32_t counters);

/*
 * FNV-1a. A reply's check is the sum of the boot token and two of these: of the request as far as
 * it was answered, and of the reply.
 */
#define PROFD_HASH_START 0x811c9dc5u
#define PROFD_HASH(hash, byte) (((hash) ^ (byte)) * 0x01000193u)

#endif
