#ifndef TESTS_SUITES_BOARD_PROGRAMS_H
#define TESTS_SUITES_BOARD_PROGRAMS_H

#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define PROGRAM(name)                                                                              \
    FIRMWARE(.sources = WORDS("board/" name ".c"), .compiler = ARM_GCC, .mode = "none",            \
             .no_agent = true)
#define START(name, ...) board_start(PROGRAM(name), (struct board_options){__VA_ARGS__})

#endif
