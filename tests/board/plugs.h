/* The commands for what is plugged into the host. */
#ifndef TESTS_BOARD_PLUGS_H
#define TESTS_BOARD_PLUGS_H

#include "tests/board/commands.h"

bool plugs_add_probe(struct call *call);
bool plugs_add_serial(struct call *call);
bool plugs_set_noise(struct call *call);
bool plugs_unplug(struct call *call);
bool plugs_replug(struct call *call);

/* Call when the core has run, since it may have sent something. */
void plugs_poll(struct rig *rig);

#endif
