/* Each run of main() records the next BURST numbers, each in a call of its own. */
#include "profd/agent.h"
#include "profd/trace.h"

#ifndef BURST
#define BURST 50
#endif

static uint32_t next_number;

__attribute__((noinline)) void announce(void)
{
    PROFD_VALUE(number, next_number++);
}

PROFD_UNTRACED int main(void)
{
    profd_init();
    for (unsigned i = 0; i < BURST; i++)
        announce();
    return 0;
}
