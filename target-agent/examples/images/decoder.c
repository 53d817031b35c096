#include "images.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#define STBI_NO_HDR
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition)
#include "stb_image.h"

long decoder_sum(const uint8_t *file, int size)
{
    int width = 0;
    int height = 0;
    uint8_t *samples = stbi_load_from_memory(file, size, &width, &height, NULL, STBI_rgb);
    if (!samples)
        return -1;
    long sum = 0;
    for (int i = 0; i < width * height * STBI_rgb; i++)
        sum += samples[i];
    stbi_image_free(samples);
    return sum;
}
