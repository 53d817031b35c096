#include "tests/firmware/shapes.h"

int sum_elsewhere(int first)
{
    int sum = 0; /* 1 */
    for (int i = first; i < first + 5; i++)
        sum += clamp(i) + larger(i, 4); /* 5 */
    return sum;
}
