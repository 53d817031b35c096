#include "protocol/packing.h"

#ifndef PROFD_NO_POLL

PROFD_UNMEASURED void profd_digest(struct profd_digest *digest, const volatile uint32_t *words,
                                   uint32_t counters)
{
    uint64_t low = 0;
    uint64_t high = 0;
    for (const volatile uint32_t *end = words + 2 * counters; words != end; words += 2) {
        low += words[0];
        high += words[1];
    }
    digest->low = low;
    digest->high = high;
}

#endif
