/* The line commands that drive the board; docs/virtual-board.md lists them. */
#ifndef TESTS_BOARD_COMMANDS_H
#define TESTS_BOARD_COMMANDS_H

#include "tests/board/link/usb_bus.h"

struct rig {
    struct target *target;
    struct link link;
    struct usb_bus *bus;
    unsigned wall_clock_timer;
};

/* Runs commands, separated by semicolons, up to the first that fails. `answer` is the last's. */
bool commands_run(struct rig *rig, const char *line, GString *answer, GError **error);

#endif
