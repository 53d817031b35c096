/* Stands in for a source of images: small random ones, of which some are damaged. */
#include "images.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#define STBIW_ASSERT(condition)
#include "stb_image_write.h"

#define MAX_SIDE 12

struct file {
    uint8_t bytes[4096];
    int size;
};

static int random_below(int limit)
{
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (int)(state >> 16) % limit;
}

static void append(void *context, void *bytes, int size)
{
    struct file *file = context;
    if (size > (int)sizeof file->bytes - file->size)
        return;
    memcpy(file->bytes + file->size, bytes, (size_t)size);
    file->size += size;
}

const uint8_t *camera_take(int *size)
{
    static struct file file;
    static uint8_t samples[MAX_SIDE * MAX_SIDE * 4];
    static unsigned frame;
    int width = 1 + random_below(MAX_SIDE);
    int height = 1 + random_below(MAX_SIDE);
    int channels = 1 + random_below(4);
    int noise = 1 + random_below(40);
    for (int i = 0; i < width * height * channels; i++)
        samples[i] = (uint8_t)(i / 16 * 8 + random_below(noise));

    file.size = 0;
    switch (frame++ % 4) {
    case 0:
        stbi_write_png_to_func(append, &file, width, height, channels, samples, 0);
        break;
    case 1:
        stbi_write_jpg_to_func(append, &file, width, height, channels, samples, 60 + noise);
        break;
    case 2:
        stbi_write_bmp_to_func(append, &file, width, height, channels, samples);
        break;
    default:
        stbi_write_tga_to_func(append, &file, width, height, channels, samples);
    }
    *size = frame % 7 ? file.size : file.size / 2;
    return file.bytes;
}
