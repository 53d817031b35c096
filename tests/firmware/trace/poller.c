/* Makes any program one that polls: in interrupt 0, which the test raises. */
#include "profd/agent.h"
#include "tests/firmware/startup.h"

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)

void before_constructors(void)
{
    NVIC_ENABLE = 1;
}

void IRQ0_Handler(void)
{
    profd_poll();
    __asm__ volatile(""); /* no tail call, so that the board can measure this one */
}

void after_main(void)
{
}
