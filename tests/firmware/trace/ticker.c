/* Sleeps through as many SysTick periods as the input says, between two calls of a function. */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"

#define SYSTICK ((volatile uint32_t *)0xe000e010)

#ifndef PERIOD
#define PERIOD 2000
#endif

static volatile uint32_t ticks;

#ifdef TRACED_HANDLER
void SysTick_Handler(void)
#else
PROFD_UNTRACED void SysTick_Handler(void)
#endif
{
#ifndef NO_TICK
    PROFD_TRACE_TICK();
#endif
    ticks++;
}

__attribute__((noinline)) void probe(void)
{
    TEST_PORT(TEST_PORT_CAPTURE) = 1;
}

PROFD_UNTRACED int main(void)
{
    profd_init();
    SYSTICK[1] = PERIOD - 1;
    SYSTICK[2] = 0;
    SYSTICK[0] = 7;
    test_rest();
    for (unsigned i = 0; i < 8; i++) {
        for (uint32_t until = ticks + test_input(); ticks != until;)
            __asm__ volatile("wfi");
        for (volatile unsigned round = 0; round < 23 * i; round++) {
        }
        probe();
    }
    test_rest();
    return 0;
}
