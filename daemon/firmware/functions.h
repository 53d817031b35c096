/* The firmware's functions by address, and their names for people. */
#ifndef DAEMON_FIRMWARE_FUNCTIONS_H
#define DAEMON_FIRMWARE_FUNCTIONS_H

#include "daemon/firmware/firmware.h"

/*
 * Of struct symbol, by rising address, one for each address: a global name before a local or weak
 * one. A function with no size runs to the next, or to the end of its section. The names belong to
 * the firmware. Free with g_array_unref().
 */
GArray *functions_by_address(const struct firmware *firmware);

/* The element of `functions` that holds the address, or NULL. A Thumb bit does no harm. */
const struct symbol *function_at(const GArray *functions, uint64_t address);

/* Whether the function is part of the target agent. */
bool function_is_agent(const struct symbol *function);

/* C++ names are demangled, also after a "file:" or "file;"; others are copied. Free with g_free. */
char *demangle(const char *name);

#endif
