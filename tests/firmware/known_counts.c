/* The comments give the counts of one run of main(), which returns. */
#include "profd/agent.h"

/* Volatile, so that no compiler works the program out in advance. */
static volatile unsigned rounds = 100;
static volatile unsigned sink;

#define KEEP_WHOLE __attribute__((noinline))

KEEP_WHOLE void never_called(void)
{
    sink = 0; /* 0 */
}

KEEP_WHOLE void classify(unsigned number)
{
    if (number % 4 == 0) /* 100 */
        sink += 1;       /* 25 */
    else
        sink ^= 2;      /* 75 */
    if (number > 1000)  /* 100 */
        never_called(); /* 0 */
}

KEEP_WHOLE void triangle(unsigned size)
{
    for (unsigned row = 0; row < size; row++)             /* 1 entry, 10 rows */
        for (unsigned column = 0; column < row; column++) /* 10 entries */
            sink += column;                               /* 45 */
}

static KEEP_WHOLE unsigned collatz_steps(unsigned number)
{
    unsigned steps = 0; /* 1 */
    while (number != 1) {
        if (number % 2)              /* 111 */
            number = 3 * number + 1; /* 41 */
        else
            number /= 2; /* 70 */
        steps++;
    }
    return steps;
}

int main(void)
{
    profd_init();
    for (unsigned number = 0; number < rounds; number++)
        classify(number); /* 100 */
    triangle(rounds / 10);
    sink = collatz_steps(rounds - 73);
    return 0;
}
