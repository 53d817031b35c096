/* The control block: what the agent publishes in RAM. docs/protocol.md gives the rules. */
#ifndef PROFD_BLOCK_H
#define PROFD_BLOCK_H

#include <stdint.h>

/* The bytes D7 'p' 'r' 'o' 'f' 'd' 9E 01. All words are little-endian. */
#define PROFD_BLOCK_MAGIC_0 0x6f7270d7u
#define PROFD_BLOCK_MAGIC_1 0x9e6466u /* the low 24 bits of the second word */
#define PROFD_BLOCK_VERSION 1u        /* its top 8 bits */
#define PROFD_BLOCK_SYMBOL "profd_block"
#define PROFD_BLOCK_MAX_REGIONS 32u

enum profd_region_kind {
    PROFD_REGION_END = 0,           /* ends the table, as one zero word with no address */
    PROFD_REGION_IMAGE = 1,         /* the firmware's bytes in flash */
    PROFD_REGION_BUILD_ID = 2,      /* the build ID's bytes in flash, without the note's header */
    PROFD_REGION_LLVM_COUNTERS = 3, /* u64 counts that only grow */
    PROFD_REGION_GCC_COUNTERS = 4,  /* u64 counts, or bit sets, that only grow */
    PROFD_REGION_LLVM_FLAGS = 5,    /* bytes that start at 0xff and fall to 0 when hit */
    PROFD_REGION_LLVM_BITMAP = 6,   /* MC/DC bits that start at 0 and stay set */
    PROFD_REGION_MAILBOX = 7,       /* where profd_poll() takes requests; see below */
    PROFD_REGION_ORDER = 16,        /* u64 hashes of names, appended at each first call */
    PROFD_REGION_ARCS = 17,         /* struct profd_arc, appended at each first call */
    PROFD_REGION_ARC_COUNTS = 18, /* a u64 count for each arc, then one of the calls with no room */

    PROFD_REGION_TRACE_RING = 24,     /* a struct profd_trace_control, then the ring's records */
    PROFD_REGION_TRACE_ITM = 25,      /* that struct alone */
    PROFD_REGION_TRACE_REGISTER = 26, /* the same */
    PROFD_REGION_TRACE_PACKET = 27,   /* where profd_poll() packs the ring's records */
};

/* Return addresses, as the link register holds them. Both are zero until the arc is in use. */
struct profd_arc {
    uint32_t caller; /* PROFD_ANY_CALLER where the agent keeps one arc for each function */
    uint32_t callee;
};

#define PROFD_ANY_CALLER 1u

#define PROFD_REGION_KIND_SHIFT 26
#define PROFD_REGION_MAX_SIZE ((1u << PROFD_REGION_KIND_SHIFT) - 1u)

struct profd_region {
    uint32_t kind_and_size; /* kind << PROFD_REGION_KIND_SHIFT | size in bytes */
    uint32_t address;
};

/*
 * Word-aligned. The regions end with a single zero word. `original` is the address of the same
 * table in flash: a block whose table differs from it was left in RAM by other firmware.
 */
struct profd_block {
    uint32_t magic[2];    /* magic[0] is cleared first at start-up and set last by profd_init() */
    uint32_t boot_token;  /* cleared at start-up before the counters; only the host sets it */
    uint32_t build_id[2]; /* the build ID's first 8 bytes, for a RAM image; zero with no ID */
    uint32_t original;
    /* struct profd_region regions[] follow. */
};

/*
 * The mailbox is a status word, a buffer and a doorbell word. The host writes a request that ends
 * at the doorbell, and the doorbell last; the agent writes the reply from the buffer's start. Both
 * words hold the request's sequence number, and a size in bytes: of the request, or of the reply so
 * far.
 */
#define PROFD_MAILBOX_SEQUENCE 0xffff0000u
#define PROFD_MAILBOX_DONE 0x8000u /* in the status */
#define PROFD_MAILBOX_SIZE 0x7fffu

#endif
