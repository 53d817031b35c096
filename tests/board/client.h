/* The client's side of the control socket, for `virtual-board --send` and for tests. */
#ifndef TESTS_BOARD_CLIENT_H
#define TESTS_BOARD_CLIENT_H

#include <glib.h>

/* Runs a line of commands on the board that listens at `path`. The caller frees the answer. */
char *client_send(const char *path, const char *line, GError **error);

#endif
