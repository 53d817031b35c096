/* From the evidence about one function to the counters to export for it. */
#ifndef DAEMON_PROOF_VERDICT_H
#define DAEMON_PROOF_VERDICT_H

#include "daemon/proof/evidence.h"

/*
 * For a function with a flow. Fills `counters` with what was counted in the window, lowered so that
 * only what is proven shows as run. Sets `may_have_run` for each count that is not known to be 0,
 * and clears none.
 */
void verdict_reach(const struct evidence *evidence, uint32_t function, int64_t *counters,
                   bool *may_have_run);

#endif
