/*
 * The thread and three nested interrupts each call their own functions in a fixed order, so that a
 * record that is wrong, doubled or silently missing shows. The thread runs while the input is not
 * 0.
 */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PRIORITIES (*(volatile uint32_t *)0xe000e400)
#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define NMI_PENDING (1u << 31)

#define CONTEXT(name)                                                                              \
    __attribute__((noinline)) void name##_inner(void)                                              \
    {                                                                                              \
    }                                                                                              \
    __attribute__((noinline)) void name##_outer(void)                                              \
    {                                                                                              \
        name##_inner();                                                                            \
    }

CONTEXT(thread)
CONTEXT(low)
CONTEXT(high)
CONTEXT(nmi)

PROFD_UNTRACED void IRQ0_Handler(void)
{
    low_outer();
}

PROFD_UNTRACED void IRQ1_Handler(void)
{
    high_outer();
}

PROFD_UNTRACED void IRQ2_Handler(void)
{
    ICSR = NMI_PENDING;
}

PROFD_UNTRACED void NMI_Handler(void)
{
    nmi_outer();
}

/* Raises an NMI where the thread has masked interrupts, as a hook would have. */
static PROFD_UNTRACED void masked_nmi(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
    ICSR = NMI_PENDING;
    __asm__ volatile("isb\n\tcpsie i" : : : "memory");
}

PROFD_UNTRACED int main(void)
{
    profd_init();
    NVIC_PRIORITIES = 0x00204080;
    NVIC_ENABLE = 7;
    test_rest();
    for (uint32_t round = 1; test_input(); round++) {
        thread_outer();
        if (round % 4096 == 0)
            masked_nmi();
#ifdef POLL
        if (round % 8 == 0)
            profd_poll();
#endif
    }
    return 0;
}
