/* The board's side of tests/board/test_port.h. */
#ifndef TESTS_BOARD_TARGET_PORT_H
#define TESTS_BOARD_TARGET_PORT_H

#include <glib.h>
#include <stdint.h>

struct target;

struct port {
    GByteArray *output;
    GArray *captures; /* of struct board_capture */
    uint32_t input;
};

void port_attach(struct target *target);
void port_detach(struct target *target);

#endif
