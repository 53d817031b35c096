/* Spends nearly all its time forty calls deep, each just before an if/else. */
#include "profd/agent.h"

static volatile unsigned sink, absent;

static void descend(unsigned depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    for (unsigned i = 0; depth == 0 && i < 3000; i++)
        sink++;
    if (!absent) {
        sink += 1; /* then */
    } else {
        sink ^= 2; /* else */
    }
}

int main(void)
{
    profd_init();
    for (;;)
        descend(40);
}
