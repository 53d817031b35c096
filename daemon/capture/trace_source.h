/* What the routes that bring events through a probe have in common. */
#ifndef DAEMON_CAPTURE_TRACE_SOURCE_H
#define DAEMON_CAPTURE_TRACE_SOURCE_H

#include "daemon/capture/link.h"
#include "daemon/trace/event.h"
#include "profd/trace_format.h"

/* The agent's struct profd_trace_control, on the board. */
struct trace_control {
    struct link *link;
    uint32_t address;
    uint32_t owner; /* as this host set it */
};

#define CONTROL_FIELD(control, field)                                                              \
    ((control)->address + offsetof(struct profd_trace_control, field))

bool trace_control_read(const struct trace_control *control, struct profd_trace_control *fields,
                        GError **error);
/* Writes up to three words, in rising order. */
bool trace_control_write(const struct trace_control *control, uint64_t address,
                         const uint32_t *words, size_t count, GError **error);
/* Sets `owner`, and keeps it if it is still `last_owner`. `fields` are those from before. */
bool trace_control_claim(struct trace_control *control, uint32_t last_owner,
                         struct profd_trace_control *fields, GError **error);
/* Asked after a read, whether it was all of the boot that was claimed. */
bool trace_control_confirm(const struct trace_control *control, bool *same, GError **error);
bool trace_control_set(const struct trace_control *control, uint32_t setting, GError **error);
/* Has the agent look at its setting with its next event. */
bool trace_control_nudge(const struct trace_control *control, GError **error);

/* What one visit to the board brought. The caller zeroes all but `events` before each. */
struct trace_batch {
    GArray *events;             /* of struct event; only appended to */
    struct clock_anchor anchor; /* none if its error_us is 0 */
    bool board_changed;         /* it was reset, reflashed or claimed by another host */
    bool clock_broke;           /* the ticks of later batches cannot be compared with these */
    bool clock_stops;           /* it is the core's, and was seen to stand still */
    bool busy;                  /* come back at once */
};

#endif
