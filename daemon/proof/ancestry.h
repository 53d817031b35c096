/* Common ancestors in a tree that grows by leaves, in logarithmic time. Its root is element 0. */
#ifndef DAEMON_PROOF_ANCESTRY_H
#define DAEMON_PROOF_ANCESTRY_H

#include <stdint.h>

/* All zeros for the root. */
struct ancestry {
    uint32_t parent, depth;
    uint32_t jump; /* a farther ancestor, as in a skew-binary list */
};

void ancestry_add(struct ancestry *tree, uint32_t leaf, uint32_t parent);
uint32_t ancestry_common(const struct ancestry *tree, uint32_t a, uint32_t b);

#endif
