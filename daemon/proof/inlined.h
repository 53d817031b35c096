#ifndef DAEMON_PROOF_INLINED_H
#define DAEMON_PROOF_INLINED_H

#include "daemon/firmware/firmware.h"

/*
 * The symbol names of the functions that DWARF shows inlined at any of the rising uint64_t
 * `addresses`; none without debug information. Free with g_ptr_array_unref().
 */
GPtrArray *inlined_at(const struct firmware *firmware, const GArray *addresses);

/* One range of code that was inlined from the function with that symbol name. */
struct inlined_range {
    char *name;
    uint64_t start, end;
};

/* Every struct inlined_range, for those who ask often. */
GArray *inlined_ranges(const struct firmware *firmware);
bool inlined_range_holds_any(const struct inlined_range *range, const GArray *addresses);

#endif
