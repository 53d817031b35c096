/* A known call tree. With NO_REPEATS it never writes one id twice in a row. */
#include "profd/agent.h"
#include "profd/trace.h"

#define APART __attribute__((noinline, used))

static volatile uint32_t sink;

#if defined(PROFD_TRACE) && !defined(NO_REPEATS)
/* A loop's two sites, as a compiler plugin lays them out. */
__asm__(".pushsection .profd.strings.loop,\"a\",%progbits\n"
        "1: .asciz \"middle\"\n"
        "2: .asciz \"src/tree.c\"\n"
        ".popsection\n"
        ".pushsection .profd.sites.loop,\"a\",%progbits\n"
        ".balign 16\n"
        "loop_site: .4byte 1, 7, 1b, 2b, 2, 7, 1b, 2b\n"
        ".popsection");

#define LOOP_EVENT(offset)                                                                         \
    do {                                                                                           \
        uint32_t site;                                                                             \
        __asm__(PROFD_LOAD_ADDRESS("loop_site") : "=l"(site));                                     \
        profd_trace_site(site + PROFD_SITE_BASE + (offset));                                       \
    } while (0)
#else
#define LOOP_EVENT(offset) ((void)0)
#endif

APART static void leaf(uint32_t rounds)
{
    while (rounds--)
        sink++;
}

APART static void middle(uint32_t rounds)
{
    LOOP_EVENT(PROFD_ACTION_LOOP_BEGIN);
    for (uint32_t i = 0; i < rounds; i++) {
        LOOP_EVENT(sizeof(struct profd_site) + PROFD_ACTION_LOOP_ITERATION);
        if (i % 2 == 0)
            leaf(10 * i);
    }
    LOOP_EVENT(PROFD_ACTION_LOOP_END);
}

APART static void descend(uint32_t depth) // NOLINT(misc-no-recursion)
{
#ifndef NO_REPEATS
    if (depth)
        descend(depth - 1);
#endif
    sink += depth;
}

void IRQ0_Handler(void)
{
    leaf(3);
}

int main(void)
{
    profd_init();
    for (uint32_t round = 1; round <= 6; round++) {
        PROFD_SPAN_BEGIN(work);
        middle(round);
        PROFD_SPAN_END(work);
        PROFD_VALUE(level, 0x12345678 + round);
    }
    descend(3);
    return 0;
}
