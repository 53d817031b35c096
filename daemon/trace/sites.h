/* What the ELF says of its loops, spans, values and interrupts. docs/trace-format.md has the bytes.
 */
#ifndef DAEMON_TRACE_SITES_H
#define DAEMON_TRACE_SITES_H

#include "daemon/firmware/firmware.h"
#include "profd/trace_format.h"

#define SITE_SIZE ((uint32_t)sizeof(struct profd_site))
#define FIRST_SITE ((uint32_t)sizeof(struct profd_trace_build))

/* The strings belong to the firmware, and are "" where it has none. */
struct site {
    unsigned action; /* PROFD_ACTION_ */
    uint32_t line, column;
    const char *name, *file;
    uint32_t function; /* of a function's site: its pointer, with any Thumb bit */
};

struct sites {
    const struct section *records, *strings; /* may be NULL */
};

struct sites sites_of(const struct firmware *elf);

/* False if no site starts at that offset. */
bool site_at(const struct sites *sites, uint32_t offset, struct site *site);

/* Fails, and tells how to build, unless the firmware was built for tracing. */
bool sites_build(const struct firmware *elf, struct profd_trace_build *build, GError **error);

#endif
