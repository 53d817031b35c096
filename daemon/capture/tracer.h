/* Brings the events of one boot from the board into the store. */
#ifndef DAEMON_CAPTURE_TRACER_H
#define DAEMON_CAPTURE_TRACER_H

#include "daemon/capture/status.h"
#include "daemon/capture/target.h"
#include "daemon/capture/trace_plan.h"
#include "daemon/capture/trace_source.h"
#include "daemon/store/store.h"

struct tracer;

struct tracer_setup {
    struct link *link;
    struct store *store;
    struct status *status;
    struct target *target;
    const struct trace_plan *plan;
    int64_t boot;
};

bool target_is_traced(const struct target *target);

/*
 * For a traced target. What `setup` points to must outlive the tracer. From now on the link's reads
 * make room for tracer_drain(), so that a long snapshot costs no events.
 */
struct tracer *tracer_new(const struct tracer_setup *setup, GError **error);
/* Stores what is pending, as far as the store allows. */
void tracer_free(struct tracer *tracer);

/*
 * After either of these has failed or cleared `same`, free the tracer. `same` is whether the board
 * still runs this boot.
 */

/* Visits the board once, if that is due. */
bool tracer_drain(struct tracer *tracer, bool *same, GError **error);
/* Stores all events up to now. */
bool tracer_catch_up(struct tracer *tracer, bool *same, GError **error);

/* When the next visit is due, on g_get_monotonic_time()'s clock; INT64_MAX for never. */
int64_t tracer_due(const struct tracer *tracer);

/* Takes effect at the firmware's next event, and lasts until it is reset. */
bool tracer_set(struct tracer *tracer, uint32_t setting, GError **error);

#endif
