/* Start-up code and a timer. Nothing here knows of profd. */
#include "images.h"

#include <string.h>

#define SYSTICK ((volatile uint32_t *)0xe000e010)
enum {
    CONTROL,
    RELOAD,
    CURRENT
};
#define ENABLE_ON_CORE_CLOCK 5U
#define HAS_WRAPPED (1U << 16)

extern char data_start[], data_end[], data_load[], bss_start[], end[], stack_top[];

int main(void);
void reset_handler(void);

void reset_handler(void)
{
    memcpy(data_start, data_load, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)end - (uintptr_t)bss_start);
    SYSTICK[RELOAD] = 1600000 - 1;
    SYSTICK[CURRENT] = 0;
    SYSTICK[CONTROL] = ENABLE_ON_CORE_CLOCK;
    main();
}

static void stay_here(void)
{
    for (;;) {
    }
}

static void (*const vectors[])(void) __attribute__((section(".vectors"), used)) = {
    (void (*)(void))stack_top, reset_handler, stay_here /* NMI */, stay_here /* HardFault */
};

bool board_frame_due(void)
{
    return SYSTICK[CONTROL] & HAS_WRAPPED;
}
