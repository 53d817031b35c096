#include "daemon/trace/numbers.h"

#include <zstd.h>

#define COMPRESSION_LEVEL 1
#define MAX_PLAIN_SIZE (64u << 20)

void numbers_append(GByteArray *list, uint64_t value)
{
    uint8_t bytes[NUMBER_MAX_SIZE];
    g_byte_array_append(list, bytes, (unsigned)(number_put(bytes, value) - bytes));
}

GBytes *numbers_pack(const GByteArray *list)
{
    size_t size = ZSTD_compressBound(list->len);
    void *blob = g_malloc(size);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(compressor, blob, size, list->data, list->len);
    ZSTD_freeCCtx(compressor);
    g_assert(!ZSTD_isError(size));
    return g_bytes_new_take(blob, size);
}

struct numbers numbers_unpack(const void *blob, size_t size)
{
    unsigned long long plain_size = ZSTD_getFrameContentSize(blob, size);
    if (plain_size > MAX_PLAIN_SIZE)
        return (struct numbers){.damaged = true};
    uint8_t *bytes = g_malloc(plain_size + 1);
    bool damaged = ZSTD_decompress(bytes, plain_size, blob, size) != plain_size;
    return (struct numbers){bytes, bytes, damaged ? bytes : bytes + plain_size, damaged};
}

bool numbers_finish(struct numbers *list)
{
    bool sound = !list->damaged && list->at == list->end;
    g_free(list->bytes);
    return sound;
}
