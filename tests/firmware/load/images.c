/* Debian's stb libraries write a small picture in some format, and read it back. */
#include "tests/firmware/load/load.h"

#include <string.h>

#define SIDE 4

static _Alignas(8) char arena[160 << 10];
static size_t used;

static void *reallocate(const void *old, size_t old_size, size_t size)
{
    void *block = arena + used;
    used += (size + 7) & ~7U;
    return old ? memcpy(block, old, old_size) : block;
}

#define STBI_MALLOC(size) reallocate(NULL, 0, size)
#define STBI_REALLOC_SIZED reallocate
#define STBI_FREE(block) (void)(block)
#define STBI_ASSERT(condition)
#define STBI_ONLY_BMP
#define STBI_ONLY_TGA
#define STBI_ONLY_PNM
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_THREAD_LOCALS
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>

#define STBIW_MALLOC STBI_MALLOC
#define STBIW_REALLOC_SIZED reallocate
#define STBIW_FREE STBI_FREE
#define STBIW_ASSERT(condition)
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

static uint8_t picture[SIDE * SIDE * 4];
static uint8_t file[512];
static size_t file_size;

static void append(void *context, void *bytes, int size)
{
    (void)context;
    memcpy(file + file_size, bytes, (size_t)size);
    file_size += (size_t)size;
}

void job_images(uint32_t random)
{
    int channels = 1 + (int)(random & 3), width, height, found;
    for (unsigned i = 0; i < sizeof picture; i++)
        picture[i] = (uint8_t)(random >> i / 8 & 1 ? 200 : i);
    used = file_size = 0;
    stbi_write_tga_with_rle = (int)(random >> 10 & 1);
    switch (random >> 11 & 3) {
    case 0:
        stbi_write_bmp_to_func(append, NULL, SIDE, SIDE, channels, picture);
        break;
    case 1:
        append(NULL, "P6 # a comment\n4 4 255\n", 23);
        append(NULL, picture, SIDE * SIDE * 3);
        break;
    default:
        stbi_write_tga_to_func(append, NULL, SIDE, SIDE, channels, picture);
    }
    stbi_set_flip_vertically_on_load((int)(random >> 13 & 1));
    stbi_load_from_memory(file, (int)file_size, &width, &height, &found, random >> 14 & 1 ? 3 : 0);
}
