#ifndef DAEMON_IMPORT_IMPORT_H
#define DAEMON_IMPORT_IMPORT_H

#include "daemon/import/capture.h"
#include "daemon/store/store.h"

struct import_result {
    int64_t boot;
    uint64_t events, gaps;
};

/*
 * Adds a capture as a new boot, or on failure changes nothing. The ELF's route tells what the file
 * must be. `swo_clock` is the rate of the ITM's timestamps, or 0.
 */
bool import_capture(struct store *store, const char *path, const struct firmware *elf,
                    const struct capture_options *options, uint64_t swo_clock,
                    struct import_result *result, GError **error);

#endif
