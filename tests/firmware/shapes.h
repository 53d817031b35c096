#ifndef TESTS_FIRMWARE_SHAPES_H
#define TESTS_FIRMWARE_SHAPES_H

/* Both C++ files compile these, and the linker keeps one copy. The comments give the counts. */

__attribute__((noinline)) inline int clamp(int value)
{
    if (value > 6) /* 15 */
        return 6;  /* 5 */
    return value;  /* 10 */
}

template <typename Number> __attribute__((noinline)) Number larger(Number a, Number b)
{
    if (a > b)    /* 18 */
        return a; /* 9 */
    return b;     /* 9 */
}

int sum_elsewhere(int first);

#endif
