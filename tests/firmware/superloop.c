/* Runs for ever. With -DPOLL it calls profd_poll() each time round. */
#include "profd/agent.h"

static volatile unsigned sink;
static volatile unsigned never;

#define KEEP_WHOLE __attribute__((noinline))

KEEP_WHOLE void never_called(void)
{
    sink = 0;
}

KEEP_WHOLE void every_third(void)
{
    sink += 3;
}

KEEP_WHOLE void step(unsigned round)
{
    if (round % 3 == 0)
        every_third();
    if (!never)
        sink += round;
    else
        never_called();
}

int main(void)
{
    profd_init();
    for (unsigned round = 0;; round++) {
        step(round);
#ifdef POLL
        profd_poll();
#endif
    }
}
