/* Where the compiler inlined each function, by the debug information. */
#ifndef DAEMON_FIRMWARE_INLINES_H
#define DAEMON_FIRMWARE_INLINES_H

#include "daemon/firmware/firmware.h"

/*
 * By a function's mangled name, a GPtrArray with the element of `functions` that holds each inlined
 * copy. Empty with no debug information. `functions` is from functions_by_address().
 */
GHashTable *inlines_hosts(const struct firmware *firmware, const GArray *functions);

#endif
