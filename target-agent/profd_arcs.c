/* Counts the calls of code compiled with -pg, in a table of PROFD_ARCS arcs. */
#include "profd_internal.h"

#ifdef PROFD_ARCS

#if PROFD_ARCS < 1 || PROFD_ARCS > 65535
#error "PROFD_ARCS must be from 1 to 65535"
#endif

/*
 * Arcs are appended, so they stand in the order of their first calls. Every access is a volatile
 * word: the caller's floating-point arguments are still in their registers.
 */
static volatile struct profd_arc arcs[PROFD_ARCS] PROFD_CLEARED("arcs") __attribute__((aligned(8)));
static volatile struct {
    uint32_t low, high;
} counts[PROFD_ARCS + 1] PROFD_CLEARED("arc_counts") __attribute__((aligned(8)));
PROFD_REGION(PROFD_REGION_ARCS, arcs);
PROFD_REGION(PROFD_REGION_ARC_COUNTS, counts);

/* A hash table over the arcs. A link is an arc's index plus one, and 0 ends a chain. */
static volatile struct {
    uint32_t used;
    uint16_t newest[PROFD_ARCS];
    uint16_t older[PROFD_ARCS];
} chains PROFD_CLEARED("arc_chains");

/*
 * The arc's index, or PROFD_ARCS if it has no room. Start-up code may come here while RAM still
 * holds junk, so links are followed only downwards and inside the table.
 */
PROFD_INLINE uint32_t find_arc(uint32_t caller, uint32_t callee)
{
    uint32_t bucket = ((caller * 31 + callee) * 0x9e3779b1U >> 16) * PROFD_ARCS >> 16;
    uint32_t newest = chains.newest[bucket], above = PROFD_ARCS;
    for (uint32_t at = newest - 1; at < above; above = at, at = chains.older[at] - 1U)
        if (arcs[at].caller == caller && arcs[at].callee == callee)
            return at;

    uint32_t at = chains.used;
    if (at >= PROFD_ARCS)
        return PROFD_ARCS;
    chains.used = at + 1;
    arcs[at].caller = caller;
    arcs[at].callee = callee;
    chains.older[at] = (uint16_t)newest;
    chains.newest[bucket] = (uint16_t)(at + 1);
    return at;
}

void profd_count_call(uint32_t caller, uint32_t callee);

__attribute__((used)) PROFD_UNMEASURED void profd_count_call(uint32_t caller, uint32_t callee)
{
#ifdef PROFD_ARCS_BY_CALLEE
    caller = PROFD_ANY_CALLER;
#endif
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint32_t at = find_arc(caller, callee);
    if (++counts[at].low == 0)
        counts[at].high++;
    PROFD_RESTORE_INTERRUPTS(saved);
}

#ifndef __arm__
#error "the agent counts -pg calls on Arm only"
#endif

void __gnu_mcount_nc(void);

/* Called after `push {lr}`, which it must undo. It may change no register but ip. */
__attribute__((naked, used)) PROFD_UNMEASURED void __gnu_mcount_nc(void)
{
    __asm__ volatile("push {r0, r1, r2, r3, lr}\n\t"
                     "ldr r0, [sp, #20]\n\t"
                     "mov r1, lr\n\t"
                     "bl profd_count_call\n\t"
                     "ldr r0, [sp, #20]\n\t"
                     "mov lr, r0\n\t"
                     "ldr r0, [sp, #16]\n\t"
                     "mov ip, r0\n\t"
                     "pop {r0, r1, r2, r3}\n\t"
                     "add sp, #8\n\t"
                     "bx ip");
}

#endif
