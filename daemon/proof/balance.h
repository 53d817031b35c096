/* Choosing counters, near those that were read, from which stock tools derive nothing false. */
#ifndef DAEMON_PROOF_BALANCE_H
#define DAEMON_PROOF_BALANCE_H

#include "daemon/proof/flow.h"

#define BALANCE_ZERO (-1)

/*
 * Lowers `counters`, and never raises one, until no count is negative and each whose `least` is
 * BALANCE_ZERO is zero. Each other count is at least its `least` where the rest allows, and else
 * at least 1 where the rest allows. Counters that satisfy all this already stay as they are.
 * A function too large to balance, with thousands of counters in use, gets zeros.
 */
void flow_balance(const struct flow *flow, const int64_t *least, int64_t *counters);

#endif
