/* After each rest, sends as many rising words to ITM port 0 as the test's input says. */
#include "tests/board/test_port.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

int main(void)
{
    REGISTER(0xe000edfc) |= 1U << 24;  /* DEMCR: trace on */
    REGISTER(0xe0040010) = 0;          /* TPIU: the baud rate is the clock, */
    REGISTER(0xe00400f0) = 2;          /* in UART coding, */
    REGISTER(0xe0040304) = 0x100;      /* with no formatter */
    REGISTER(0xe0000fb0) = 0xc5acce55; /* ITM: unlocked, */
    REGISTER(0xe0000e00) = 1;          /* with port 0 */
    REGISTER(0xe0000e80) = 1;          /* enabled */
    for (uint32_t word = 0;;) {
        test_rest();
        for (uint32_t left = test_input(); left; left--) {
            while (!REGISTER(0xe0000000)) {
            }
            REGISTER(0xe0000000) = word++;
        }
    }
}
