/* Cores that switch the debug bus off while they sleep, so that reads give zeros or junk. */
#ifndef DAEMON_CAPTURE_SLEEP_H
#define DAEMON_CAPTURE_SLEEP_H

#include "daemon/capture/link.h"

#define SLEEP_CURE                                                                                 \
    "if the core sleeps with its debug bus off, as some STM32s do in WFI, add --debug-in-sleep"

/* Fails, naming the cure, if the code or vectors at `address` read as zeros or vary. */
bool sleep_check_bus(struct link *link, uint64_t address, GError **error);

/* Has an STM32 keep its debug bus on, until it next loses power. Refuses any other chip. */
bool sleep_keep_debug_on(struct link *link, GError **error);

#endif
