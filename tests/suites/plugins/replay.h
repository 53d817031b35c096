/* Builds firmware with a plugin, and replays what it writes to the virtual board's register. */
#ifndef TESTS_SUITES_PLUGINS_REPLAY_H
#define TESTS_SUITES_PLUGINS_REPLAY_H

#include "tests/firmware/loops/notes.h"
#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define ONE_OF_EACH WORDS(ARM_GCC, "clang-19")
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH_WORD(word, list) for (const char *const *word = (list); *(word); (word)++)

#define KNOWN_SOURCES                                                                              \
    WORDS("loops/statements.c", "loops/more.c", "loops/classes.cpp", "loops/elsewhere.cpp")

/*
 * `options` of `profd flags trace` and then `flags` are split as by a shell. Only `sources` get
 * them, so that all builds share the agent's objects.
 */
const char *build_traced(const char *const *sources, const char *compiler, const char *options,
                         const char *flags);

struct loop_count {
    const char *function;
    uint32_t line;
    unsigned entries, iterations;
};

struct replay {
    GArray *loops;     /* of struct loop_count: all that the ELF lists, by function and line */
    GPtrArray *stack;  /* a struct loop_count for each running loop, NULL for each call */
    const char *calls; /* the functions that were entered, by first call */
};

typedef void (*note_reader)(void *context, const struct replay *replay, uint32_t note);
void ignore_note(void *context, const struct replay *replay, uint32_t note);

/*
 * Runs main() once, and asserts that every begin has its end and that every NOTE_DEPTH holds; with
 * a `reader`, the notes go to it instead. Free `loops` with g_array_unref().
 */
struct replay replay_firmware(const char *elf, note_reader reader, void *context);

/* A line for each function, with the entries and iterations of its loops: "nested 1/4 4/6\n". */
const char *describe_loops(const GArray *loops);

/* Of `profd calls --json`. */
void assert_row(json_t *table, const char *start, int calls, int iterations);

/* Asserts that `profd calls` has the counts of one run of KNOWN_SOURCES. */
void assert_known_table(void);

/* Free with g_strfreev(). */
char **split_as_shell(const char *line);

#endif
