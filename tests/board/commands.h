/* The line commands that drive the board; docs/virtual-board.md lists them. */
#ifndef TESTS_BOARD_COMMANDS_H
#define TESTS_BOARD_COMMANDS_H

#include "tests/board/link/own_serial.h"
#include "tests/board/link/usb_bus.h"

struct rig {
    struct target *target;
    struct link link;
    struct usb_bus *bus;
    struct own_port *own_port;
    struct own_serial *serial; /* NULL until it is added */
    unsigned wall_clock_timer;
};

#define MOST_ARGUMENTS 3

/* One command, as its function gets it. */
struct call {
    struct rig *rig;
    struct target *target;
    char **words;                     /* the arguments */
    uint64_t numbers[MOST_ARGUMENTS]; /* the values of those that are numbers, places or choices */
    GString *answer;
    GError **error;
};

/* Runs commands, separated by semicolons, up to the first that fails. `answer` is the last's. */
bool commands_run(struct rig *rig, const char *line, GString *answer, GError **error);

#endif
