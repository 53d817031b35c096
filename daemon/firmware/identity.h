/* What tells one firmware from another. */
#ifndef DAEMON_FIRMWARE_IDENTITY_H
#define DAEMON_FIRMWARE_IDENTITY_H

#include "daemon/firmware/firmware.h"

struct identity {
    /* The build ID in hex, perhaps only its start; or "sha256:" and a hash of the flash image. */
    char *name;
    /* With no build ID and no ELF: the board's flash, for checking an ELF later. Else NULL. */
    GBytes *image;
    uint64_t image_address;
};

struct identity identity_of_build_id(const uint8_t *bytes, size_t size);
struct identity identity_of_image(uint64_t address, GBytes *image);
struct identity identity_of_elf(const struct firmware *firmware);
void identity_clear(struct identity *identity);

bool identity_matches(const struct identity *identity, const struct firmware *firmware);

#endif
