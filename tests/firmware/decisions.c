/* Each bit of the input chooses one of the eight cases of a decision with three conditions. */
#include "profd/agent.h"

#ifdef __linux__
#include <stdlib.h>
#define CASES() strtoul(getenv("CASES"), NULL, 0)
#else
#include "tests/board/test_port.h"
#define CASES() test_input()
#endif

static volatile unsigned sink;

__attribute__((noinline)) void decide(unsigned armed, unsigned hot, unsigned manual)
{
    if ((armed && hot) || manual)
        sink += 1;
    else
        sink ^= 2;
}

int main(void)
{
    profd_init();
    unsigned long cases = CASES();
    /* The bits above the cases ask for more rounds. */
    for (unsigned long round = 0; round <= cases >> 8; round++)
        for (unsigned i = 0; i < 8; i++)
            if (cases >> i & 1)
                decide(i & 1, i & 2, i & 4);
    return 0;
}
