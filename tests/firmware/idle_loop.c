/* Code that runs before main(), and a loop that keeps nothing but its counters busy. */
#include "profd/agent.h"

static volatile unsigned stop;
static unsigned turns;

__attribute__((constructor)) void constructed(void)
{
    stop = 0;
}

int main(void)
{
    profd_init();
    while (!stop)
        turns++; /* the loop */
    return (int)turns;
}
