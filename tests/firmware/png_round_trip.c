/* Real code to optimise: Debian's stb libraries write a picture as PNG and read it back. */
#include "profd/agent.h"
#include "tests/board/test_port.h"

#include <string.h>

#define SIDE 48

static _Alignas(8) char arena[400 << 10];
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
#define STBI_ONLY_PNG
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

static uint8_t picture[SIDE * SIDE * 3];

/* Gradients with a little noise. The seed changes both. */
static void paint(uint32_t seed)
{
    uint32_t noise = seed;
    for (unsigned i = 0; i < sizeof picture; i++) {
        unsigned x = i / 3 % SIDE, y = i / 3 / SIDE;
        noise = noise * 1664525 + 1013904223;
        picture[i] = (uint8_t)(x * (seed + i % 3) + y * y / (seed + 4) + (noise >> 30));
    }
}

__attribute__((noinline)) const uint8_t *round_trip(void)
{
    int size = 0, width, height, channels;
    const uint8_t *png = stbi_write_png_to_mem(picture, 0, SIDE, SIDE, 3, &size);
    return stbi_load_from_memory(png, size, &width, &height, &channels, 3);
}

int main(void)
{
    profd_init();
    used = 0;
    paint(test_input());
    const uint8_t *decoded = round_trip();
    test_put(decoded && memcmp(decoded, picture, sizeof picture) == 0 ? 'y' : 'n');
    return 0;
}
