/*
 * All counters of each function named in_step_* are equal, unless a call is in progress. So
 * counters that differ were read at different instants. With -DSHARED, the main loop calls what IRQ
 * 0 calls. The test's input stops the polling.
 */
#include "profd/agent.h"
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)

static volatile unsigned always = 1;
static volatile unsigned sink;

#define TWICE(code) code code
#define TIMES_10(code) TWICE(TWICE(TWICE(code))) TWICE(code)
#define BRANCH                                                                                     \
    if (always)                                                                                    \
        sink = 1;
#define IN_STEP(name, body)                                                                        \
    __attribute__((noinline)) void in_step_##name(void)                                            \
    {                                                                                              \
        body                                                                                       \
    }

IN_STEP(before, TIMES_10(BRANCH))
IN_STEP(small_handler, TIMES_10(TWICE(BRANCH)) TWICE(BRANCH) BRANCH)
IN_STEP(medium, TIMES_10(TWICE(TWICE(BRANCH))))
IN_STEP(large_handler, TIMES_10(TWICE(TWICE(BRANCH))))
IN_STEP(large, TIMES_10(TIMES_10(BRANCH)))
IN_STEP(huge, TIMES_10(TIMES_10(TWICE(BRANCH) BRANCH))) /* NOLINT(readability-function-size) */
IN_STEP(after, TIMES_10(BRANCH))

void IRQ0_Handler(void)
{
    in_step_small_handler();
}

void IRQ1_Handler(void)
{
    in_step_large_handler();
}

int main(void)
{
    profd_init();
    NVIC_ENABLE = 3;
    for (;;) {
        in_step_before();
        in_step_medium();
        in_step_large();
        in_step_huge();
        in_step_after();
#ifdef SHARED
        in_step_small_handler();
#endif
        if (!test_input())
            profd_poll();
    }
}
