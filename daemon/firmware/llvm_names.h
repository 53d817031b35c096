#ifndef DAEMON_FIRMWARE_LLVM_NAMES_H
#define DAEMON_FIRMWARE_LLVM_NAMES_H

#include "daemon/firmware/firmware.h"

#define LLVM_MAX_NAMES_SIZE (256u << 20)

/* A names section's strings, by their uint64_t hash. NULL if it is damaged or past the limit. */
GHashTable *llvm_names_read(const struct section *names);

#endif
