/* Cuts an image into the spans to ask an agent for, so that each function lies within one. */
#ifndef DAEMON_CAPTURE_SPANS_H
#define DAEMON_CAPTURE_SPANS_H

#include "daemon/firmware/firmware.h"

/* Positions and lengths here are in 8-byte words of the image. */
struct cut {
    uint32_t first;
    uint32_t count;
};

struct span_planner;

/* With no `elf`, or one that does not say where its functions' counters are, spans overlap. */
struct span_planner *span_planner_new(const struct layout *layout, const struct firmware *elf);
void span_planner_free(struct span_planner *planner);

/* Of struct cut: the spans of the next snapshot, in order. Free with g_array_unref(). */
GArray *span_planner_next(struct span_planner *planner);

/*
 * For a span that does not hold still, or that does not `fit` a reply. Appends smaller ones to
 * `cuts`, and plans so for the next snapshots too. False if no smaller one would do better.
 */
bool span_planner_split(struct span_planner *planner, struct cut cut, bool fits, GArray *cuts);

#endif
