#ifndef DAEMON_PROOF_INLINED_H
#define DAEMON_PROOF_INLINED_H

#include "daemon/firmware/firmware.h"

/*
 * The symbol names of the functions that DWARF shows inlined at any of the rising uint64_t
 * `addresses`; none without debug information. Free with g_ptr_array_unref().
 */
GPtrArray *inlined_at(const struct firmware *firmware, const GArray *addresses);

/* Of uint64_t: an address in each inlined copy of the function with that symbol name. */
GArray *inlined_places(const struct firmware *firmware, const char *name);

#endif
