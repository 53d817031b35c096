/* Little-endian fields of probe packets, at any alignment. */
#ifndef PROBE_BYTES_H
#define PROBE_BYTES_H

#include "protocol/bytes.h"

/* For initialisers of byte arrays. */
#define LE16(value) (uint8_t)(value), (uint8_t)((value) >> 8)
#define LE32(value) LE16(value), LE16((value) >> 16)

#endif
