/* What an ELF says about the firmware that it holds. */
#ifndef DAEMON_FIRMWARE_FIRMWARE_H
#define DAEMON_FIRMWARE_FIRMWARE_H

#include "daemon/firmware/layout.h"

struct firmware;

/* Both refuse anything but a linked little-endian ELF. `name` is for messages. */
struct firmware *firmware_load(const char *path, GError **error);
struct firmware *firmware_parse(GBytes *elf, const char *name, GError **error);
void firmware_free(struct firmware *firmware);
typedef struct firmware Firmware;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Firmware, firmware_free)

/* What these return belongs to the firmware. */
const char *firmware_name(const struct firmware *firmware);
GBytes *firmware_elf(const struct firmware *firmware);

/* A run of bytes that the ELF puts at a load address. */
struct stored_bytes {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

/* NULL with no build ID. The address is 0 when the note is not loaded onto the target. */
const struct stored_bytes *firmware_build_id(const struct firmware *firmware);

/*
 * The struct stored_bytes that a running board holds unchanged, by rising address: each allocated
 * section with contents at its load address, except writable ones that are loaded in place. The
 * gaps between sections are left out, since flashing tools fill them as they like.
 */
const GArray *firmware_constant_bytes(const struct firmware *firmware);

/* False unless the ELF defines the symbol. `size` may be NULL. */
bool firmware_symbol(const struct firmware *firmware, const char *name, uint64_t *address,
                     uint64_t *size);

/* Where the counters are, by the ELF alone, for firmware with no agent. May be empty. */
bool firmware_layout(const struct firmware *firmware, struct layout *layout, GError **error);

#endif
