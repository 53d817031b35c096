/* The board's own serial port: a pty that firmware serves through the own port. */
#ifndef TESTS_BOARD_LINK_OWN_SERIAL_H
#define TESTS_BOARD_LINK_OWN_SERIAL_H

#include "tests/board/link/own_port.h"

/* Starts unplugged. While plugged, `path` is a symbolic link to a new pty. */
struct own_serial *own_serial_new(struct own_port *port, const char *path);
bool own_serial_set_plugged(struct own_serial *serial, bool plugged, GError **error);
void own_serial_free(struct own_serial *serial);

#endif
