/*
 * Rests once, for the host to attach, and then makes a known tree of calls. PAUSE is the number of
 * rounds to wait before each event, for a slow link.
 */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/board/test_port.h"

#ifndef PAUSE
#define PAUSE 0
#endif

#ifdef CORE_HZ
volatile uint32_t SystemCoreClock = CORE_HZ; /* NOLINT(readability-identifier-naming) */
#endif

/* Sites as a loop plugin makes them. */
static const char function_name[] __attribute__((section(".profd.strings.branch"))) = "branch";
static const struct {
    uint16_t action, column;
    uint32_t line;
    const char *name, *file;
} loop[2] __attribute__((section(".profd.sites.branch"), aligned(16))) = {
    {PROFD_ACTION_LOOP_BEGIN, 0, __LINE__, function_name, function_name},
    {PROFD_ACTION_LOOP_ITERATION, 0, __LINE__, function_name, function_name},
};
#define MARK_LOOP(index, action)                                                                   \
    profd_trace_site((uint32_t)(uintptr_t)&loop[index] + PROFD_SITE_BASE + (action))

static PROFD_UNTRACED void pause(void)
{
    for (volatile unsigned round = 0; round != PAUSE; round++) {
    }
}

__attribute__((noinline)) void leaf(void)
{
    pause();
}

__attribute__((noinline)) void branch(unsigned leaves)
{
    pause();
    MARK_LOOP(0, PROFD_ACTION_LOOP_BEGIN);
    for (unsigned i = 0; i < leaves; i++) {
        pause();
        MARK_LOOP(1, PROFD_ACTION_LOOP_ITERATION);
        pause();
        leaf();
    }
    pause();
    MARK_LOOP(0, PROFD_ACTION_LOOP_END);
    pause();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) void recurse(unsigned levels)
{
    pause();
    if (levels > 1)
        recurse(levels - 1);
    pause();
}

__attribute__((noinline)) void tree(void)
{
    pause();
    branch(3);
    pause();
    PROFD_SPAN_BEGIN(middle);
    pause();
    recurse(3);
    pause();
    PROFD_VALUE(reading, 0xf000000d);
    pause();
    PROFD_SPAN_END(middle);
    pause();
    branch(0);
    pause();
}

#ifdef OWN_CLOCK
uint32_t profd_trace_clock(void)
{
    return TEST_PORT(TEST_PORT_TIMER);
}
#endif

int main(void)
{
    profd_init();
#ifdef CORE_HZ
    (void)SystemCoreClock;
#endif
#ifdef MASKED
    __asm__ volatile("cpsid i");
#endif
#ifdef __ARM_ARCH_7EM__
    for (;;) {
        test_rest();
        tree();
#ifdef POLL
        profd_poll();
#endif
    }
#else
    tree();
    return 0;
#endif
}
