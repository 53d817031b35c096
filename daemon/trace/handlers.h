/* Which functions are interrupt handlers, so that they get tracks with no help from the firmware.
 */
#ifndef DAEMON_TRACE_HANDLERS_H
#define DAEMON_TRACE_HANDLERS_H

#include "daemon/firmware/firmware.h"

/* Of uint32_t, rising: the functions in a Cortex-M vector table, but for reset. May be empty. */
GArray *handlers_find(const struct firmware *elf);

bool handlers_contain(const GArray *handlers, uint32_t address);

#endif
