/* The names of source files, as compilers record them beside their counts. */
#ifndef DAEMON_PROOF_SOURCE_FILES_H
#define DAEMON_PROOF_SOURCE_FILES_H

#include "daemon/firmware/firmware.h"

/* Keeps `file` in `text`, made absolute if `folder` is. NULL if `file` is empty. */
const char *source_file_keep(GStringChunk *text, const char *folder, const char *file);

/* The lists in __llvm_covmap, up to any damage. Their names are kept in `text`. */
GHashTable *llvm_source_files(const struct firmware *firmware, GStringChunk *text);

/* NULL if there is no such list or place. */
const char *llvm_source_file(GHashTable *lists, uint64_t list_hash, uint32_t index);

#endif
