#ifndef TESTS_FIRMWARE_LOOPS_SHARED_H
#define TESTS_FIRMWARE_LOOPS_SHARED_H

#include "tests/firmware/loops/notes.h"

static inline void in_c_header(int count)
{
    while (count--)
        depth(1);
}

#ifdef __cplusplus

inline void in_header(int count)
{
    for (int i = 0; i < count; i++)
        depth(1);
}

template <typename Number> Number repeat(Number count)
{
    for (Number i = 0; i < count; i++)
        depth(1);
    return count;
}

extern "C" {
#endif

void run_classes(void);
void run_elsewhere(void);
void run_more_c(void);

#ifdef __cplusplus
}
#endif

#endif
