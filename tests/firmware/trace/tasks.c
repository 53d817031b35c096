/* Two tasks, of which each stops inside a call, and an interrupt that comes at a depth of three. */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PEND (*(volatile uint32_t *)0xe000e200)

__attribute__((noinline)) void helper(void)
{
}

__attribute__((noinline)) void service(void)
{
    helper();
}

PROFD_UNTRACED void IRQ0_Handler(void)
{
    PROFD_INTERRUPT_BEGIN(radio);
    service();
    PROFD_INTERRUPT_END(radio);
}

__attribute__((noinline)) void second_task(void)
{
    helper();
}

__attribute__((noinline)) void deep(void)
{
    NVIC_PEND = 1;
    __asm__ volatile("isb" : : : "memory");
    PROFD_TASK_SWITCH(2);
    second_task();
    PROFD_TASK_SWITCH(1);
    helper();
}

__attribute__((noinline)) void first_task(void)
{
    deep();
}

PROFD_UNTRACED int main(void)
{
    profd_init();
    NVIC_ENABLE = 1;
    test_rest();
    PROFD_TASK_SWITCH(1);
    first_task();
    return 0;
}
