/* How many calls of a function may be in progress, each of which may distort a count by one. */
#ifndef DAEMON_PROOF_OPEN_CALLS_H
#define DAEMON_PROOF_OPEN_CALLS_H

#include "daemon/proof/evidence.h"

/* A function, and what is known of it. */
struct tracked {
    const struct model_function *model;
    const struct flow *flow;
    struct function_evidence *known;
};

static inline struct tracked tracked_at(const struct evidence *evidence, uint32_t index)
{
    const struct model_function *model = model_function_at(evidence->model, index);
    return (struct tracked){model, model->flow, &evidence->functions[index]};
}

/* After a snapshot: finds whether the firmware is at rest, its tasks, and its long calls. */
void open_calls_survey(struct evidence *evidence);

/* These three are for a function with a flow. The first holds at any time; the second after a
 * survey. */
int64_t open_calls_while_running(const struct evidence *evidence, struct tracked function);
int64_t open_calls(const struct evidence *evidence, struct tracked function);
/* Whether counters that stand still mean that no call distorts them. */
bool open_calls_settle(const struct evidence *evidence, struct tracked function);

#endif
