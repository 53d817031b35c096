/* Start-up code as a chip vendor ships it: it knows nothing of profd. */
#include "tests/firmware/startup.h"

#include "tests/board/test_port.h"

typedef void (*handler)(void);

extern volatile uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _estack[];
extern const handler __preinit_array_start[], __preinit_array_end[];
extern const handler __init_array_start[], __init_array_end[];

int main(void);
void Reset_Handler(void);

__attribute__((weak)) void before_constructors(void)
{
}

#ifdef __ARM_ARCH_7EM__
__attribute__((weak)) void after_main(void)
{
    test_rest();
}
#else
volatile uint32_t resting;

__attribute__((weak)) void after_main(void)
{
    for (resting = RESTING;;)
        __asm__ volatile("wfi");
}
#endif

__attribute__((unused)) static void call_each(const handler *first, const handler *end)
{
    while ((uintptr_t)first < (uintptr_t)end)
        (*first++)();
}

__attribute__((used)) static void start(void)
{
    for (volatile uint32_t *from = _sidata, *to = _sdata; (uintptr_t)to < (uintptr_t)_edata;)
        *to++ = *from++;
    for (volatile uint32_t *to = _sbss; (uintptr_t)to < (uintptr_t)_ebss;)
        *to++ = 0;
    before_constructors();
#ifndef NO_CONSTRUCTORS
    call_each(__preinit_array_start, __preinit_array_end);
    call_each(__init_array_start, __init_array_end);
#endif
    for (;;) {
        main();
        after_main();
    }
}

#ifdef __riscv

__attribute__((naked, section(".isr_vector"))) void Reset_Handler(void)
{
    __asm__ volatile("la sp, _estack\n\tj start");
}

#else

void Reset_Handler(void)
{
    start();
}

static void unexpected(void)
{
    for (;;) {
    }
}

#define OPTIONAL(name) void name(void) __attribute__((weak, alias("unexpected")))
OPTIONAL(NMI_Handler);
OPTIONAL(HardFault_Handler);
OPTIONAL(SVC_Handler);
OPTIONAL(PendSV_Handler);
OPTIONAL(SysTick_Handler);
OPTIONAL(IRQ0_Handler);
OPTIONAL(IRQ1_Handler);
OPTIONAL(IRQ2_Handler);
OPTIONAL(IRQ3_Handler);

static const handler vectors[] __attribute__((section(".isr_vector"), used)) = {
    (handler)_estack,   Reset_Handler,         NMI_Handler,     HardFault_Handler,
    [11] = SVC_Handler, [14] = PendSV_Handler, SysTick_Handler, IRQ0_Handler,
    IRQ1_Handler,       IRQ2_Handler,          IRQ3_Handler,
};

#endif
