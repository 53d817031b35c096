/* What the parts of check_firmware() share. */
#ifndef DAEMON_FIRMWARE_CHECK_PARTS_H
#define DAEMON_FIRMWARE_CHECK_PARTS_H

#include "daemon/firmware/check.h"

/* Keeps only the first finding of each code. */
void check_add(struct check *check, enum severity severity, const char *code, const char *format,
               ...) G_GNUC_PRINTF(4, 5);

/* The first of the names, which end with NULL, that the ELF defines; or NULL. */
const struct symbol *check_find_any(const struct check *check, const char *const *names);
#define FIND_ANY(check, ...) check_find_any(check, (const char *const[]){__VA_ARGS__, NULL})

/* Whether anything initialises the counters, and whether anything else uses their RAM. */
void check_memory(struct check *check);

/* The compilers' versions, and the flags that they recorded. */
void check_build(struct check *check);

#endif
