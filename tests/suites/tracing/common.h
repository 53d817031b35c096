#ifndef TESTS_SUITES_TRACING_COMMON_H
#define TESTS_SUITES_TRACING_COMMON_H

#include "daemon/firmware/firmware.h"
#include "daemon/trace/event.h"
#include "profd/trace_format.h"
#include "tests/support/board.h"
#include "tests/support/firmware.h"
#include "tests/support/recording.h"
#include "tests/support/stored_events.h"

#include <criterion/criterion.h>

/* What tree() of trace/known_tree.c does, as render() writes it. */
#define KNOWN_TREE                                                                                 \
    "tree( branch( [ * leaf( ) * leaf( ) * leaf( ) ] ) middle{ recurse( recurse( recurse( ) ) ) "  \
    "reading=f000000d } branch( [ ] ) ) "

#define KNOWN_FIRMWARE(...) FIRMWARE(.sources = WORDS("trace/known_tree.c"), __VA_ARGS__)

/* Starts a board, and runs it to its first rest. */
struct board *board_at_rest(const char *elf, struct board_options options);

/* Returns once the recorder has attached and taken all events so far. `options` may be NULL. */
struct process *start_recorder(const char *probe, const char *const *options);
void catch_up(void);

/* One word for each event. An end that does not match its begin is written with its name. */
const char *render(const GArray *events, const char *path);
const char *render_store(const char *elf);

/* Asserts that the host wrote only to the agent's RAM, and neither halted nor reset. */
void assert_only_agent_written(struct board *board);

#endif
