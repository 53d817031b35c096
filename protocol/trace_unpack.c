#include "protocol/trace_unpack.h"

#include "protocol/bytes.h"

void trace_load_records(const uint8_t *bytes, size_t count, struct profd_trace_record *records)
{
    for (size_t i = 0; i < count; i++, bytes += sizeof *records)
        records[i] = (struct profd_trace_record){load_le32(bytes), load_le32(bytes + 4)};
}

/* Both return the first byte that they did not use, or NULL. */

static const uint8_t *unpack_word(const uint8_t *next, const uint8_t *end,
                                  struct trace_history *history, uint32_t *word)
{
    uint8_t first = *next++;
    uint32_t *key = &history->words[first >> 1 & (TRACE_CACHE_SLOTS - 1)];
    if (first & TRACE_PACKED_MISS) {
        if (end - next < 4)
            return NULL;
        *key = load_le32(next);
        next += 4;
    }
    *word = (*key & ~1u) | (first & 1u);
    return *key & 1 ? next : NULL;
}

static const uint8_t *unpack_time(const uint8_t *next, const uint8_t *end, uint32_t *time)
{
    for (unsigned shift = 0; shift < 32 && next < end; shift += 7) {
        *time += (uint32_t)(*next & 0x7f) << shift;
        if (!(*next++ & 0x80))
            return next;
    }
    return NULL;
}

bool trace_unpack(const uint8_t *bytes, size_t size, struct trace_history *history,
                  struct profd_trace_record *records, size_t *count)
{
    const uint8_t *end = bytes + size;
    size_t room = *count;
    for (*count = 0; bytes != end; ++*count) {
        if (*count == room)
            return false;
        bytes = unpack_word(bytes, end, history, &records[*count].word);
        bytes = bytes ? unpack_time(bytes, end, &history->time) : NULL;
        if (!bytes)
            return false;
        records[*count].time = history->time;
    }
    return true;
}
