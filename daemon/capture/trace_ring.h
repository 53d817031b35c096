/* Takes records from the agent's ring through memory access: packed if the firmware polls. */
#ifndef DAEMON_CAPTURE_TRACE_RING_H
#define DAEMON_CAPTURE_TRACE_RING_H

#include "daemon/capture/trace_source.h"
#include "protocol/block.h"

struct trace_ring;

/*
 * `control` is claimed, with `fields` from before the claim, and outlives the ring. `events` is
 * that of every batch. `clock_hz` may be 0.
 */
struct trace_ring *trace_ring_open(const struct trace_control *control,
                                   const struct profd_trace_control *fields,
                                   const struct ring_receipt *stored, const struct block *block,
                                   GArray *events, uint32_t clock_hz, GError **error);
void trace_ring_free(struct trace_ring *ring);

bool trace_ring_visit(struct trace_ring *ring, struct trace_batch *batch, GError **error);

/* Counts of records: those taken, and those that the board had written at the last visit. */
uint64_t trace_ring_taken(const struct trace_ring *ring);
uint64_t trace_ring_written(const struct trace_ring *ring);

/* Covers all events that visits have brought. */
struct ring_receipt trace_ring_receipt(const struct trace_ring *ring);

#endif
