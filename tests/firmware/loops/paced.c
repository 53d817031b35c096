/* Nested loops with every way out, slow enough for SWO. Rests before each run of search(). */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/board/test_port.h"

static PROFD_UNTRACED __attribute__((noinline)) unsigned slowly(unsigned value)
{
    for (volatile unsigned round = 0; round != 60; round++) {
    }
    return value;
}

__attribute__((noinline)) unsigned search(void)
{
    slowly(0);
    for (unsigned row = 0; slowly(row) < 9; row++) {
        if (slowly(row) == 1)
            continue;
        for (unsigned column = 0; slowly(column) < 3; column++) {
            if (slowly(row) == 2)
                break;
            if (slowly(row + column) == 4)
                goto found;
        }
    }
found:
    return slowly(0);
}

PROFD_UNTRACED int main(void)
{
    profd_init();
    for (;;) {
        test_rest();
        search();
    }
}
