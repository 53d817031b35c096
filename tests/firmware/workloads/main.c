/* Does a round of work 20 times a second. In between it sleeps, and with -DPOLL polls at each tick.
 */
#include "profd/agent.h"
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"
#include "tests/firmware/workloads/workload.h"

#define ROUNDS_A_SECOND 20
#define TICKS_A_SECOND 10000
#define POLLS_A_TICK 16
#define SYSTICK_CONTROL 0xe000e010U
#define SYSTICK_RELOAD 0xe000e014U
#define ENABLE_WITH_INTERRUPT 7U

static volatile unsigned ticks;

void SysTick_Handler(void)
{
    ticks++;
}

int main(void)
{
    profd_init();
    TEST_PORT(SYSTICK_RELOAD) = TEST_PORT(TEST_PORT_CLOCK) / TICKS_A_SECOND;
    TEST_PORT(SYSTICK_CONTROL) = ENABLE_WITH_INTERRUPT;
    for (uint32_t random = 1;; random = random * 1664525 + 1013904223) {
        workload(random >> 8);
        for (ticks = 0; ticks < TICKS_A_SECOND / ROUNDS_A_SECOND;) {
#ifdef POLL
            for (unsigned polls = 0; polls < POLLS_A_TICK; polls++)
                profd_poll();
#endif
            __asm__ volatile("wfi");
        }
    }
}
