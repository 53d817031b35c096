#ifndef DAEMON_SIZES_H
#define DAEMON_SIZES_H

#include "daemon/error.h"

/* Reads bytes as "500M", "1.5G", "2GiB" or "800 kB", all powers of 1024. NULL text changes nothing.
 */
bool size_parse_option(const char *option, const char *text, int64_t *bytes, GError **error);

#endif
