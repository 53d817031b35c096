/* Calls tick() as often as the test's input says, rests, and starts over. */
#include "profd/agent.h"
#include "tests/board/test_port.h"

#ifndef FLAVOUR
#define FLAVOUR 1
#endif

static volatile unsigned sink;

__attribute__((noinline)) void odd(void)
{
    sink += FLAVOUR;
}

__attribute__((noinline)) void tick(unsigned round)
{
    if (round % 2)
        odd();
}

int main(void)
{
#ifndef NEVER_PUBLISH
    profd_init();
#endif
    for (;;) {
        for (unsigned round = test_input(); round > 0; round--)
            tick(round);
        test_rest();
    }
}
