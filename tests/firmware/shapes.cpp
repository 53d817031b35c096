#include "tests/firmware/shapes.h"

#include "profd/agent.h"

static volatile int rounds = 10;
static volatile int sink;

int main()
{
    profd_init();
    for (int i = 0; i < rounds; i++)
        sink = clamp(i) + larger(i, 4); /* 10 */
    for (int i = 0; i < rounds - 7; i++)
        sink = larger<short>(0, static_cast<short>(i)); /* 3 */
    sink = sum_elsewhere(rounds - 6);
    return 0;
}
