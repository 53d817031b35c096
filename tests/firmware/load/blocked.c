/*
 * A task that comes to wait for ever just before an if/else, after test_input() events. With -DSPIN
 * it spins rather than sleeps. With -DHELPER the if/else is in a function that can return.
 */
#include "profd/agent.h"
#include "tests/board/test_port.h"

static volatile unsigned sink, absent;
static volatile unsigned events;

static void wait_for_event(void)
{
    while (events == 0) {
#ifndef SPIN
        __asm__ volatile("wfi");
#endif
    }
    events--;
}

static void serve(void)
{
#ifndef HELPER
    for (;;)
#endif
    {
        wait_for_event();
        if (!absent) {
            sink += 1; /* then */
        } else {
            sink ^= 2; /* else */
        }
    }
}

int main(void)
{
    profd_init();
    events = test_input();
    if (absent) {
        sink = 3;
    } else {
        sink = 4; /* start-up */
    }
    for (;;)
        serve();
}
