#include "daemon/firmware/identity.h"

#define HASH_PREFIX "sha256:"

struct identity identity_of_build_id(const uint8_t *bytes, size_t size)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(name, "%02x", bytes[i]);
    return (struct identity){.name = g_string_free(name, false)};
}

struct identity identity_of_image(uint64_t address, GBytes *image)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, image);
    return (struct identity){g_strconcat(HASH_PREFIX, hash, NULL), g_bytes_ref(image), address};
}

struct identity identity_of_elf(const struct firmware *firmware)
{
    const struct stored_bytes *build_id = firmware_build_id(firmware);
    if (build_id)
        return identity_of_build_id(build_id->bytes, build_id->size);

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    const GArray *runs = firmware_constant_bytes(firmware);
    for (unsigned i = 0; i < runs->len; i++) {
        const struct stored_bytes *run = &g_array_index(runs, struct stored_bytes, i);
        g_checksum_update(hash, run->bytes, (gssize)run->size);
    }
    return (struct identity){.name = g_strconcat(HASH_PREFIX, g_checksum_get_string(hash), NULL)};
}

void identity_clear(struct identity *identity)
{
    g_clear_pointer(&identity->name, g_free);
    g_clear_pointer(&identity->image, g_bytes_unref);
}

/* The image holds the agent's table, so an ELF that agrees with it has the same extent too. */
static bool image_matches(const struct identity *identity, const struct firmware *firmware)
{
    size_t size = 0;
    const uint8_t *image = g_bytes_get_data(identity->image, &size);
    const GArray *runs = firmware_constant_bytes(firmware);
    uint64_t compared = 0;
    for (unsigned i = 0; i < runs->len; i++) {
        const struct stored_bytes *run = &g_array_index(runs, struct stored_bytes, i);
        uint64_t start = MAX(run->address, identity->image_address);
        uint64_t end = MIN(run->address + run->size, identity->image_address + size);
        if (start >= end)
            continue;
        if (memcmp(run->bytes + (start - run->address), image + (start - identity->image_address),
                   end - start) != 0)
            return false;
        compared += end - start;
    }
    return compared > 0;
}

bool identity_matches(const struct identity *identity, const struct firmware *firmware)
{
    if (identity->image)
        return image_matches(identity, firmware);
    struct identity own = identity_of_elf(firmware);
    bool matches = g_str_has_prefix(own.name, identity->name);
    identity_clear(&own);
    return matches;
}
