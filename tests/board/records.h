/* The board writes its logs to files as arrays of these. */
#ifndef TESTS_BOARD_RECORDS_H
#define TESTS_BOARD_RECORDS_H

#include <stdint.h>

struct board_capture {
    uint64_t cycle;
    uint32_t value;
    uint32_t size; /* bytes */
};

struct board_write {
    uint32_t address;
    uint32_t size;
};

struct board_executed {
    uint64_t address;
    uint64_t count;
};

#endif
