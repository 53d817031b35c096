/* Decodes the control block of profd/block.h from untrusted bytes. */
#ifndef PROTOCOL_BLOCK_H
#define PROTOCOL_BLOCK_H

#include "profd/block.h"

#include <stdbool.h>
#include <stddef.h>

#define BLOCK_MAX_SIZE                                                                             \
    (sizeof(struct profd_block) + PROFD_BLOCK_MAX_REGIONS * sizeof(struct profd_region) + 4u)

struct block_region {
    enum profd_region_kind kind; /* perhaps of a newer agent */
    uint32_t address;
    uint32_t size;
};

struct block {
    uint8_t version;
    uint32_t boot_token;
    uint8_t build_id[8];
    uint32_t original;
    uint32_t size; /* in bytes, with the table and its end */
    unsigned region_count;
    struct block_region regions[PROFD_BLOCK_MAX_REGIONS];
};

enum block_status {
    BLOCK_DECODED,
    BLOCK_ABSENT,          /* no magic: not a block, or one that is not published yet */
    BLOCK_UNKNOWN_VERSION, /* only `version` is set */
    BLOCK_MALFORMED,
};

enum block_status block_decode(const uint8_t *bytes, size_t size, struct block *block);

/* The first region of that kind that is not empty, or NULL. */
const struct block_region *block_find(const struct block *block, enum profd_region_kind kind);

#endif
