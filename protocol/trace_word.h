/* The event words of profd/trace_format.h, and the ids that stand for them in a register. */
#ifndef PROTOCOL_TRACE_WORD_H
#define PROTOCOL_TRACE_WORD_H

#include "profd/attributes.h"
#include "profd/trace_format.h"

#include <stdbool.h>

PROFD_UNMEASURED_HEADER

PROFD_INLINE bool trace_word_is_site(uint32_t word)
{
    return word >= PROFD_SITE_BASE;
}

/* In PROFD_SITES_SECTION. */
PROFD_INLINE uint32_t trace_site_offset(uint32_t word)
{
    return (word - PROFD_SITE_BASE) & ~PROFD_ACTION_MASK;
}

PROFD_INLINE bool trace_word_has_payload(uint32_t word)
{
    const uint32_t actions = 1u << PROFD_ACTION_VALUE |
                             1u << (PROFD_WORD_LOST & PROFD_ACTION_MASK) |
                             1u << (PROFD_WORD_TASK & PROFD_ACTION_MASK) |
                             1u << (PROFD_WORD_SETTING & PROFD_ACTION_MASK);
    return trace_word_is_site(word) && actions >> (word & PROFD_ACTION_MASK) & 1;
}

/* An id is the low bits of one of these two, as many as the register has. */

PROFD_INLINE uint32_t trace_site_id(uint32_t word)
{
    return (~(word >> 3) & ~1u) | (word & 1u);
}

/* `pointer` is what the hooks get: on Arm, the address with the Thumb bit. */
PROFD_INLINE uint32_t trace_function_id(uint32_t pointer, bool entry, uint32_t multiplier)
{
    return ((uint32_t)((uint64_t)pointer * multiplier >> 32) & ~1u) | entry;
}

/* In a register, a payload goes in pieces, lowest first, whose top two bits are 1, 2, 1, 2... */

PROFD_INLINE unsigned trace_piece_bits(unsigned width)
{
    return width - 2;
}

PROFD_INLINE uint32_t trace_piece(uint32_t payload, unsigned index, unsigned width)
{
    unsigned bits = trace_piece_bits(width);
    return (1u + index % 2) << bits | (payload >> (index * bits) & ((1u << bits) - 1));
}

#endif
