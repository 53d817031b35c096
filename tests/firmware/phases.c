/* Calls its functions in an order that differs from the source's. The input picks the phase. */
#include "profd/agent.h"
#include "tests/board/test_port.h"

#define KEEP_WHOLE __attribute__((noinline))

static volatile unsigned sink;
static volatile unsigned rounds = 50;

KEEP_WHOLE void unused(void)
{
    sink = 7;
}

KEEP_WHOLE void late(void)
{
    sink += 5;
}

static inline __attribute__((always_inline)) void spin(void)
{
    for (unsigned i = 0; i < 40 * rounds; i++)
        sink = sink * 3 + (sink >> 2) + (sink ^ i);
}

/* One call, and nearly all the time. */
KEEP_WHOLE void fourth(void)
{
    spin();
}

/* The most calls. */
static KEEP_WHOLE void third(void)
{
    sink++;
}

KEEP_WHOLE void second(void)
{
    for (unsigned i = 0; i < rounds; i++)
        third();
}

KEEP_WHOLE void first(void)
{
    sink ^= 1;
}

int main(void)
{
    profd_init();
    if (test_input() == 1)
        late();
    first();
    second();
    first();
    fourth();
    if (test_input() == 2)
        unused();
    return 0;
}
