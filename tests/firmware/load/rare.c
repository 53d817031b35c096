/* Calls one function a few times, and then keeps another busy. */
#include "profd/agent.h"

static volatile unsigned sink, absent;

__attribute__((noinline)) void rare(void)
{
    if (__builtin_expect(absent == 0, 1))
        sink += 1;
    if (absent)
        sink ^= 2;
}

__attribute__((noinline)) void busy(void)
{
    sink++;
}

int main(void)
{
    profd_init();
    for (volatile unsigned i = 0; i < 3; i++)
        rare();
    for (;;)
        busy();
}
