/*
 * Carries 32-bit words over a stream of bytes that may lose, change or add some. Between its two
 * marks a frame has only bytes with the top bit set, so ASCII text may come anywhere, even inside.
 */
#ifndef PROTOCOL_FRAME_H
#define PROTOCOL_FRAME_H

#include "profd/attributes.h"

#include <stdbool.h>
#include <stdint.h>

PROFD_UNMEASURED_HEADER

#define FRAME_START 0x1eu
#define FRAME_END 0x1fu
#define FRAME_DATA 0x80u /* plus the next 7 bits */

/* The most bytes that each step of the encoder writes, and those of a whole frame. */
#define FRAME_WORD_BYTES 5u
#define FRAME_END_BYTES (FRAME_WORD_BYTES + 2u)
#define FRAME_BYTES(words) (2u + (((words) + 1u) * 32u + 6u) / 7u)

/* What the CRC is after any words and their own check. */
#define FRAME_CRC_RESIDUE 0xdebb20e3u

/* The CRC-32 of zlib and Ethernet, four bits at a time. */
PROFD_INLINE uint32_t frame_crc(uint32_t crc, uint32_t word)
{
    static const uint32_t table[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac,
                                       0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                                       0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                       0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
    crc ^= word;
    for (unsigned step = 0; step < 8; step++)
        crc = crc >> 4 ^ table[crc & 15];
    return crc;
}

/* Of one direction, in the middle of a frame. */
struct frame_bits {
    uint32_t crc;
    uint32_t pending; /* bits that do not fill a byte, or a word, yet */
    uint32_t count;   /* of those */
};

PROFD_INLINE void frame_restart(struct frame_bits *bits)
{
    bits->crc = UINT32_MAX;
    bits->pending = 0;
    bits->count = 0;
}

/* The encoder: begin, put each word, put frame_check(), end. Each returns the end of its bytes. */

PROFD_INLINE uint8_t *frame_begin(struct frame_bits *bits, uint8_t *out)
{
    frame_restart(bits);
    *out = FRAME_START;
    return out + 1;
}

PROFD_INLINE uint8_t *frame_put(struct frame_bits *bits, uint8_t *out, uint32_t word)
{
    uint32_t count = bits->count;
    bits->crc = frame_crc(bits->crc, word);
    *out++ = (uint8_t)(FRAME_DATA | bits->pending | word << count);
    word >>= 7 - count;
    for (count += 32 - 7; count >= 7; count -= 7, word >>= 7)
        *out++ = (uint8_t)(FRAME_DATA | word);
    bits->pending = word;
    bits->count = count;
    return out;
}

PROFD_INLINE uint32_t frame_check(const struct frame_bits *bits)
{
    return ~bits->crc;
}

PROFD_INLINE uint8_t *frame_end(const struct frame_bits *bits, uint8_t *out)
{
    if (bits->count)
        *out++ = (uint8_t)(FRAME_DATA | bits->pending);
    *out = FRAME_END;
    return out + 1;
}

/* All at once, into FRAME_BYTES(count) bytes. */
PROFD_INLINE uint8_t *frame_write(uint8_t *out, const uint32_t *words, uint32_t count)
{
    struct frame_bits bits;
    out = frame_begin(&bits, out);
    for (uint32_t i = 0; i <= count; i++)
        out = frame_put(&bits, out, i < count ? words[i] : frame_check(&bits));
    return frame_end(&bits, out);
}

/* All zero is its fresh state. */
struct frame_decoder {
    struct frame_bits bits;
    uint32_t words; /* so far; of a whole frame, without its check */
    bool open;
};

enum frame_status {
    FRAME_INCOMPLETE,
    FRAME_WHOLE,
    FRAME_DAMAGED,
};

/* Takes any byte. `capacity` counts the words of the longest frame, with its check. */
PROFD_INLINE enum frame_status frame_take(struct frame_decoder *decoder, uint32_t *words,
                                          uint32_t capacity, uint32_t byte)
{
    struct frame_bits *bits = &decoder->bits;
    if (byte == FRAME_START) {
        frame_restart(bits);
        decoder->words = 0;
        decoder->open = true;
    }
    if (!decoder->open || (byte < FRAME_DATA && byte != FRAME_END))
        return FRAME_INCOMPLETE;
    if (byte == FRAME_END) {
        decoder->open = false;
        /* Any frame that is cut after a first word of zero would pass for an empty one. */
        if (bits->crc != FRAME_CRC_RESIDUE || bits->count >= 7 || decoder->words < 2)
            return FRAME_DAMAGED;
        decoder->words--;
        return FRAME_WHOLE;
    }
    if (decoder->words >= capacity) {
        decoder->open = false;
        return FRAME_DAMAGED;
    }
    byte -= FRAME_DATA;
    bits->pending |= byte << bits->count;
    bits->count += 7;
    if (bits->count >= 32) {
        words[decoder->words++] = bits->pending;
        bits->crc = frame_crc(bits->crc, bits->pending);
        bits->count -= 32;
        bits->pending = byte >> (7 - bits->count);
    }
    return FRAME_INCOMPLETE;
}

#endif
