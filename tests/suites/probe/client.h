/* The probe table, as the tests call it: through the driver, one operation at a time. */
#ifndef TESTS_SUITES_PROBE_CLIENT_H
#define TESTS_SUITES_PROBE_CLIENT_H

#include "probe/probe.h"
#include "tests/support/board.h"

#include <criterion/criterion.h>

#define NO_MEMORY 0x60000000U

struct answer {
    bool failed;
    enum probe_error code;
    const char *message; /* the error's, or the name of a probe that has opened */
    const uint8_t *bytes;
    size_t size;
    bool overflowed;
};

/* A board with a plain, endless firmware. */
struct board *start_board(struct board_options options);

struct client;
/* Start it after the board. */
struct client *client_start(void);
/* Closes any open probe, and asserts that the driver ends cleanly. */
void client_stop(struct client *client);
void client_kill(struct client *client);
/* The driver's one child process, or 0. */
int client_child(struct client *client);

struct answer client_open_with(struct client *client, struct probe_options options);
struct answer client_open(struct client *client, const char *spec);
void client_close(struct client *client);
struct answer client_read(struct client *client, uint64_t address, size_t size);
struct answer client_write(struct client *client, uint64_t address, const void *bytes, size_t size);
struct answer client_swo_start(struct client *client, uint32_t baud, uint32_t trace_clock_hz);
struct answer client_swo_fetch(struct client *client);
struct answer client_swo_stop(struct client *client);

struct answer assert_ok(struct answer answer);
void assert_error(struct answer answer, enum probe_error code, const char *message);
/* Reads through the probe, and compares with the board's own memory. */
void assert_reads(struct client *client, struct board *board, uint32_t address, size_t size);

#endif
