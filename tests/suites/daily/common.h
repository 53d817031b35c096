#ifndef TESTS_SUITES_DAILY_COMMON_H
#define TESTS_SUITES_DAILY_COMMON_H

#include "tests/support/rounds.h"

#include <criterion/criterion.h>

/* tests/firmware/daily/. The later build also links its files in another order. */
#define OLD_BUILD(...)                                                                             \
    FIRMWARE(.sources = WORDS("daily/main.c", "daily/sender.c", "daily/receiver.c"), __VA_ARGS__)
#define NEW_BUILD(...)                                                                             \
    FIRMWARE(.sources = WORDS("daily/main.c", "daily/receiver.c", "daily/sender.c"),               \
             .compile_flags = WORDS("-DCHANGED"), __VA_ARGS__)
#define CLANG .compiler = "clang-19"
#define BUTTON 0x100U

/* At its first rest. */
struct board *board_ready(const char *elf);

/* Records a new board into `store`: the mark "start", one round with `input`, the mark "end". */
void record_round(const char *store, const char *elf, uint32_t input);

/* The row of `value`'s functions with that name, and a file that ends so unless `file` is NULL. */
json_t *function_in(const json_t *value, const char *name, const char *file);

/* Fields by a path such as "a.totals.calls". */
json_t *field(const json_t *value, const char *path);
int64_t number(const json_t *value, const char *path);
const char *string(const json_t *value, const char *path);

#endif
