/* The FIFOs behind the OWN_PORT registers, and the wire from them to the host. */
#ifndef TESTS_BOARD_LINK_OWN_PORT_H
#define TESTS_BOARD_LINK_OWN_PORT_H

#include "tests/board/link/link.h"

struct own_wire {
    struct link_speed speed;
    bool overruns; /* bytes that find the receive buffer full are lost, where USB has them wait */
    void (*deliver)(void *context, const uint8_t *bytes, size_t size); /* to the host */
    void *context;
};

struct own_port *own_port_new(struct link *link);
void own_port_free(struct own_port *port);

/*
 * Bytes from the host. The firmware's go to `wire` from now on. Model time passes until the
 * firmware has nothing more to read, and triggers may do anything to the board.
 */
void own_port_feed(struct own_port *port, const struct own_wire *wire, const uint8_t *bytes,
                   size_t size);

/* Delivers what the firmware has sent meanwhile. */
void own_port_flush(struct own_port *port);

/* Spoils one in so many bytes, on average, and repeats some transfers; 0 ends that. */
void own_port_set_noise(struct own_port *port, uint32_t distance);

#endif
