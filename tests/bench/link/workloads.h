/* The programs of tests/firmware/workloads/, on a 100 MHz board. */
#ifndef TESTS_BENCH_LINK_WORKLOADS_H
#define TESTS_BENCH_LINK_WORKLOADS_H

#include "tests/support/recording.h"

#include "daemon/firmware/layout.h"

enum workload {
    WORKLOAD_TEXT,
    WORKLOAD_GRAPHICS,
    WORKLOAD_SCRIPT,
    WORKLOAD_GRAPHICS_CLANG,
};

struct bench {
    const char *name;
    const char *elf;
    const char *format; /* that its counters are exported in */
    struct region counters;
    struct board *board;
    struct process *recorder;
};

/* Starts the board, and runs it until its load is steady. */
struct bench bench_start(enum workload workload, bool polls, enum board_probe probe);

/* Starts the recorder on a new store; after the first, it takes a snapshot only when asked. */
void bench_attach(struct bench *bench, bool give_elf);

/* Lets that much model time pass, then has the next snapshot taken. Returns its link time in ns. */
uint64_t bench_snapshot(struct bench *bench, uint64_t microseconds);

/* With no last snapshot, so the store holds only steady ones after the first. */
void bench_detach(struct bench *bench);

#endif
