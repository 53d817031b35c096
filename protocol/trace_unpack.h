/* Turns untrusted bytes from a target back into the ring's records. */
#ifndef PROTOCOL_TRACE_UNPACK_H
#define PROTOCOL_TRACE_UNPACK_H

#include "protocol/trace_pack.h"

#include <stdbool.h>
#include <stddef.h>

/* `count` records as the ring holds them. */
void trace_load_records(const uint8_t *bytes, size_t count, struct profd_trace_record *records);

/*
 * One whole packet. `count` is the room in `records`, and becomes their number. False if the bytes
 * are malformed or hold more; `history` must then start fresh at both ends.
 */
bool trace_unpack(const uint8_t *bytes, size_t size, struct trace_history *history,
                  struct profd_trace_record *records, size_t *count);

#endif
