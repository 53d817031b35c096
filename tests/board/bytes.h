#ifndef TESTS_BOARD_BYTES_H
#define TESTS_BOARD_BYTES_H

#include <stdint.h>

/* Little-endian values of 1 to 4 bytes. The board shares no codec with the code that it tests. */

static inline uint32_t bytes_get(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

static inline void bytes_put(uint8_t *bytes, uint32_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

#endif
