#ifndef TESTS_SUITES_WEB_COMMON_H
#define TESTS_SUITES_WEB_COMMON_H

#include "tests/support/rounds.h"

#include <criterion/criterion.h>

#define ODD_NAMES(...) FIRMWARE(.sources = WORDS("odd_names.cpp"), __VA_ARGS__)
#define ODD_FUNCTION "void marquee<script>(unsigned int)"
#define ROUNDS_SOURCE PROFD_SOURCE_DIR "/tests/firmware/rounds.c"

/* Records one snapshot into `store`, after so many rounds. */
void record_rounds(const char *elf, uint32_t rounds, const char *store);

/* Waits until the file has a match of `pattern`, and returns its first group. */
const char *await_match(const char *path, const char *pattern);

struct server {
    struct process *process;
    const char *address; /* HOST:PORT */
};

/* Waits until it listens. */
const char *server_address(struct process *process);
/* `profd serve` on a free port of loopback. `options` may be NULL. */
struct server server_start(const char *const *options);
/* Sends SIGTERM and asserts success. */
void server_stop(struct server server);

/* recipe_words() with one text in place of another, since the usual port may be taken. */
const char *const *recipe_words_with(const char *title, unsigned block, const char *usual,
                                     const char *ours);

struct response {
    int status;
    const char *body;
};

/* `options` are curl's, and may be NULL. */
struct response fetch(const char *address, const char *path, const char *const *options);
/* Asserts status 200. */
const char *fetch_ok(const char *address, const char *path);

#endif
