/* GCC's notes files, kept so that exports outlive the build tree. */
#ifndef DAEMON_STORE_GCNO_H
#define DAEMON_STORE_GCNO_H

#include "daemon/firmware/gcc.h"
#include "daemon/store/store.h"

/* Keeps those that gcno_find() finds. It is no error if some are missing. */
bool store_save_gcnos(struct store *store, int64_t firmware, const struct firmware *elf,
                      GError **error);

/* From the store, or else from the build tree. NULL with no error if neither has it. */
GBytes *store_load_gcno(struct store *store, int64_t firmware, const struct firmware *elf,
                        const struct gcc_object *object, GError **error);

#endif
