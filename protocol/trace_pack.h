/* Packs the ring's records, for any link. docs/trace-format.md describes the bytes. */
#ifndef PROTOCOL_TRACE_PACK_H
#define PROTOCOL_TRACE_PACK_H

#include "profd/attributes.h"
#include "profd/trace_format.h"

#define TRACE_CACHE_SLOTS 64u
#define TRACE_PACKED_MISS 0x80u
#define TRACE_PACKED_LONGEST 10u /* bytes of one record */

/* What both ends remember from packet to packet. All zero is its fresh state. */
struct trace_history {
    uint32_t words[TRACE_CACHE_SLOTS]; /* each with bit 0 set */
    uint32_t time;
};

/* Returns the end of what it wrote. The caller keeps `history->time`, in `previous_time`. */
PROFD_INLINE uint8_t *trace_pack_record(uint8_t *out, struct trace_history *history,
                                        struct profd_trace_record record, uint32_t previous_time)
{
    uint32_t key = record.word | 1;
    uint32_t slot = key * 0x9e3779b1u >> 26;
    uint32_t first = slot << 1 | (record.word & 1);
    if (history->words[slot] == key) {
        *out++ = (uint8_t)first;
    } else {
        history->words[slot] = key;
        *out++ = (uint8_t)(first | TRACE_PACKED_MISS);
        for (unsigned shift = 0; shift < 32; shift += 8)
            *out++ = (uint8_t)(key >> shift);
    }
    uint32_t elapsed = record.time - previous_time;
    for (; elapsed > 0x7f; elapsed >>= 7)
        *out++ = (uint8_t)(elapsed | 0x80);
    *out++ = (uint8_t)elapsed;
    return out;
}

#endif
