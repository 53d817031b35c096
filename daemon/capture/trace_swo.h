/* Takes events from the ITM, over SWO. Only this writes to the target's debug registers. */
#ifndef DAEMON_CAPTURE_TRACE_SWO_H
#define DAEMON_CAPTURE_TRACE_SWO_H

#include "daemon/capture/trace_plan.h"
#include "daemon/capture/trace_source.h"

struct trace_swo;

/* Sets up the probe, the TPIU and the ITM. The arguments are as for trace_ring_open(). */
struct trace_swo *trace_swo_open(const struct trace_control *control,
                                 const struct profd_trace_control *fields,
                                 const struct trace_plan *plan, GArray *events, GError **error);

/* Appends the events that were held back, and stops the probe's receiver if it still answers. */
void trace_swo_close(struct trace_swo *swo);

bool trace_swo_visit(struct trace_swo *swo, struct trace_batch *batch, GError **error);

#endif
