/* Runs register_tree.c on the virtual board, and draws its writes as an analyser would see them. */
#ifndef TESTS_SUITES_EVENTS_CAPTURES_H
#define TESTS_SUITES_EVENTS_CAPTURES_H

#include "tests/suites/events/support.h"
#include "tests/support/board.h"

#define SAMPLES_A_CYCLE 6 /* at 24 MHz, a cycle is 250 ns */
#define CYCLE_NS 250
#define STROBE_BIT 32

struct run {
    const char *elf;
    unsigned width;
    const struct board_capture *writes;
    size_t count;
};

/* `options` are more for `profd flags trace`; `define` may be NULL. */
struct run run_tree(const char *compiler, unsigned width, const char *options, const char *define);

/* The odd wires lag by a sample, and the strobe is high in the middle of a write's cycle. */
uint64_t wires_at(const struct run *run, uint64_t sample);
uint64_t sample_count(const struct run *run);

/* Has sigrok-cli save the samples in `format`, with or without the strobe as the last channel. */
void save_with_sigrok(const struct run *run, bool strobe, const char *format, const char *path);

/* Checks the store against the known tree, and its times against the board's cycles, to a sample.
 */
void assert_tree(const struct run *run, bool repeats);

#endif
