/* Reads a Cortex-M's PC sample register between snapshots. The core is never halted. */
#ifndef DAEMON_CAPTURE_SAMPLER_H
#define DAEMON_CAPTURE_SAMPLER_H

#include "daemon/capture/status.h"
#include "daemon/capture/target.h"
#include "daemon/store/store.h"

#define SAMPLER_MAX_RATE 100000

struct sampler;

/* Sets DEMCR.TRCENA if it is clear, and leaves it set. Refuses a core without the register. */
struct sampler *sampler_new(struct link *link, const struct target *target, unsigned rate,
                            struct status *status, GError **error);
/* Drops the samples that no snapshot has vouched for. */
void sampler_free(struct sampler *sampler);

/* As pacer_wait(), but samples meanwhile. `sampler` may be NULL. */
void sampler_wait(struct sampler *sampler, struct pacer *pacer, int64_t deadline);

/* Gives the samples so far to a snapshot that was just taken. `sampler` may be NULL. */
bool sampler_store(struct sampler *sampler, struct store *store, int64_t boot, int64_t snapshot,
                   GError **error);

#endif
