/*
 * Runs for ever, a third of the time each in main(), in flash and in RAM. While the input is not
 * zero, it stays in elsewhere().
 */
#include "tests/board/test_port.h"

#define SPIN() __asm__ volatile("movs r0, #97\n1:\tsubs r0, #1\n\tbne 1b" : : : "r0", "cc")

__attribute__((noinline)) void in_flash(void)
{
    SPIN();
}

__attribute__((noinline, section(".RamFunc"))) void in_ram(void)
{
    SPIN();
}

__attribute__((noinline)) void elsewhere(void)
{
    while (test_input())
        SPIN();
}

/* As GCC places it, and ahead of the entry point in the link. */
__attribute__((section(".text.startup"))) int main(void)
{
    for (;;) {
        SPIN();
        in_flash();
        in_ram();
        elsewhere();
    }
}
