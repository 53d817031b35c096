#include "protocol/block.h"

#include "protocol/bytes.h"

#define MAGIC_SIZE 8u

static bool has_magic(const uint8_t *bytes)
{
    return load_le32(bytes) == PROFD_BLOCK_MAGIC_0 &&
           (load_le32(bytes + 4) & 0xffffffu) == PROFD_BLOCK_MAGIC_1;
}

static enum block_status decode_regions(const uint8_t *bytes, size_t size, struct block *block)
{
    block->region_count = 0;
    for (uint32_t at = sizeof(struct profd_block); at + 4 <= size;
         at += (uint32_t)sizeof(struct profd_region)) {
        uint32_t kind_and_size = load_le32(bytes + at);
        if (kind_and_size == PROFD_REGION_END) {
            block->size = at + 4;
            return BLOCK_DECODED;
        }
        if (block->region_count == PROFD_BLOCK_MAX_REGIONS || at + 8 > size)
            break;
        struct block_region *region = &block->regions[block->region_count++];
        region->kind = (enum profd_region_kind)(kind_and_size >> PROFD_REGION_KIND_SHIFT);
        region->size = kind_and_size & PROFD_REGION_MAX_SIZE;
        region->address = load_le32(bytes + at + 4);
        if ((uint64_t)region->address + region->size > UINT64_C(1) << 32)
            break;
    }
    return BLOCK_MALFORMED;
}

enum block_status block_decode(const uint8_t *bytes, size_t size, struct block *block)
{
    if (size < MAGIC_SIZE || !has_magic(bytes))
        return BLOCK_ABSENT;
    block->version = bytes[MAGIC_SIZE - 1];
    if (block->version != PROFD_BLOCK_VERSION)
        return BLOCK_UNKNOWN_VERSION;
    if (size < sizeof(struct profd_block))
        return BLOCK_MALFORMED;
    block->boot_token = load_le32(bytes + offsetof(struct profd_block, boot_token));
    for (size_t i = 0; i < sizeof block->build_id; i++)
        block->build_id[i] = bytes[offsetof(struct profd_block, build_id) + i];
    block->original = load_le32(bytes + offsetof(struct profd_block, original));
    return decode_regions(bytes, size, block);
}

const struct block_region *block_find(const struct block *block, enum profd_region_kind kind)
{
    for (unsigned i = 0; i < block->region_count; i++)
        if (block->regions[i].kind == kind && block->regions[i].size > 0)
            return &block->regions[i];
    return NULL;
}
