/* Reads exports back with the stock gprof. */
#ifndef TESTS_SUITES_GPROF_GPROF_H
#define TESTS_SUITES_GPROF_GPROF_H

#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define EXPORT_GMON PROFD, "export", "gmon", "-o", "gmon.out"

/* The flat profile of gmon.out, or with `graph` the call graph. */
const char *gprof(const char *elf, bool graph);

/* A function's row of a flat profile; all zero if it has none. */
struct flat_row {
    double percent;
    double seconds;
    uint64_t calls;
};
struct flat_row flat_row(const char *profile, const char *function);

#endif
