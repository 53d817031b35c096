#include "daemon/firmware/llvm_names.h"

#include "daemon/bytes.h"
#include "daemon/firmware/llvm.h"

#include <zlib.h>

#define NAME_SEPARATOR 1

uint64_t llvm_hash(const void *bytes, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, bytes, (gssize)size);
    uint8_t digest[16];
    size_t digest_size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &digest_size);
    return load_le(digest, 8);
}

const char *llvm_name(const struct llvm_profile *profile, uint64_t name_hash)
{
    return g_hash_table_lookup(profile->names_by_hash, &name_hash);
}

static void add_names(GHashTable *table, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const uint8_t *separator = memchr(at, NAME_SEPARATOR, (size_t)(end - at));
        size_t size = (size_t)((separator ? separator : end) - at);
        uint64_t hash = llvm_hash(at, size);
        g_hash_table_insert(table, g_memdup2(&hash, sizeof hash),
                            g_strndup((const char *)at, size));
        at = separator ? separator + 1 : end;
    }
}

/* Each compiled file adds one run: its size, its size under zlib or else 0, and its names. */
GHashTable *llvm_names_read(const struct section *names)
{
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    if (!names->bytes)
        return g_steal_pointer(&table);
    uint64_t budget = LLVM_MAX_NAMES_SIZE;
    for (const uint8_t *at = names->bytes, *end = at + names->size; at < end;) {
        if (*at == 0) {
            at++;
            continue;
        }
        uint64_t size, packed_size;
        if (!take_uleb(&at, end, &size) || !take_uleb(&at, end, &packed_size) || size > budget)
            return NULL;
        budget -= size;
        uint64_t stored_size = packed_size ? packed_size : size;
        if (stored_size > (uint64_t)(end - at))
            return NULL;
        g_autofree uint8_t *unpacked = packed_size ? g_malloc(size) : NULL;
        uLongf unpacked_size = size;
        if (unpacked && (uncompress(unpacked, &unpacked_size, at, packed_size) != Z_OK ||
                         unpacked_size != size))
            return NULL;
        const uint8_t *run = unpacked ? unpacked : at;
        add_names(table, run, run + size);
        at += stored_size;
    }
    return g_steal_pointer(&table);
}
