/* Where functions are written, by the ELF's DWARF, for firmware with no coverage data to tell. */
#ifndef DAEMON_QUERY_DEBUG_PLACES_H
#define DAEMON_QUERY_DEBUG_PLACES_H

#include "daemon/firmware/firmware.h"

/* The strings last only for the call. `folder` is the compiler's working folder, or "". */
typedef void (*place_visitor)(void *context, uint64_t address, const char *folder, const char *file,
                              uint32_t line);

/* Visits nothing if the ELF has no usable DWARF. */
void debug_places_visit(const struct firmware *firmware, place_visitor visit, void *context);

#endif
