/* A function that both main() and a handler call, each counting its own calls. */
#include "profd/agent.h"
#include "tests/firmware/startup.h"

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_DISABLE (*(volatile uint32_t *)0xe000e180)

volatile uint32_t interrupts, wrong;
static volatile uint32_t rounds = 2000, one = 1;

__attribute__((noinline)) uint32_t shared(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return a + 2 * b + 4 * c + 8 * d;
}

void IRQ0_Handler(void)
{
    interrupts += shared(one, 0, 0, 0);
}

int main(void)
{
    profd_init();
    NVIC_ENABLE = 1;
    for (uint32_t i = 0; i < rounds; i++)
        if (shared(i, one, i, one) != 5 * i + 10)
            wrong++;
    NVIC_DISABLE = 1;
    return 0;
}
