/* Comparing what a board holds with what it should. */
#ifndef DAEMON_CAPTURE_FLASH_H
#define DAEMON_CAPTURE_FLASH_H

#include "daemon/capture/link.h"
#include "daemon/firmware/firmware.h"

/* Each sets `same`, and fails only if the link does. An address that faults is a difference. */

bool board_holds(struct link *link, struct stored_bytes expected, bool *same, GError **error);

/* By the build ID where that is in flash, else by every constant byte. */
bool board_holds_elf(struct link *link, const struct firmware *elf, bool *same, GError **error);

/* As board_holds_elf(), but compares `budget` bytes from `cursor` on, and moves the cursor. */
bool board_still_holds_elf(struct link *link, const struct firmware *elf, size_t budget,
                           uint64_t *cursor, bool *same, GError **error);

/* The start of the Cortex-M vector table that is in use; zeros where it cannot be read. */
struct vectors {
    uint32_t stack;
    uint32_t reset;
};
bool board_vectors(struct link *link, struct vectors *vectors, GError **error);

#endif
