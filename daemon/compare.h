/* For sorting and searching integers, or structs that start with one. */
#ifndef DAEMON_COMPARE_H
#define DAEMON_COMPARE_H

#include <stdint.h>

static inline int compare_uint32(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

#endif
