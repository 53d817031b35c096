/* stb_truetype draws a letter, and the stb image libraries scale, encode and decode it. */
#include "tests/firmware/workloads/workload.h"

#define STBI_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_image.h>
#include <stb_image_resize.h>
#include <stb_image_write.h>
#include <stb_truetype.h>

#define SIDE 12
#define SCALED 8

extern const unsigned char font_file[];
__asm__(".pushsection .rodata.font\nfont_file:\n"
        ".incbin \"/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf\"\n.popsection");

static unsigned char file[4096];
static int file_size;

static void append(void *context, void *bytes, int size)
{
    (void)context;
    memcpy(file + file_size, bytes, (size_t)size);
    file_size += size;
}

void workload(uint32_t random)
{
    static stbtt_fontinfo font;
    static unsigned char letter[SIDE * SIDE], scaled[SCALED * SCALED];
    if (!font.data)
        stbtt_InitFont(&font, font_file, 0);
    float scale = stbtt_ScaleForPixelHeight(&font, SIDE);
    stbtt_MakeCodepointBitmap(&font, letter, SIDE, SIDE, SIDE, scale, scale,
                              '!' + (int)(random % 90));
    stbir_resize_uint8(letter, SIDE, SIDE, 0, scaled, SCALED, SCALED, 0, 1);

    file_size = 0;
    switch (random >> 8 & 3) {
    case 0:
        stbi_write_bmp_to_func(append, NULL, SCALED, SCALED, 1, scaled);
        break;
    case 1:
        stbi_write_tga_to_func(append, NULL, SCALED, SCALED, 1, scaled);
        break;
    case 2:
        stbi_write_jpg_to_func(append, NULL, SCALED, SCALED, 1, scaled, 80);
        break;
    default:
        stbi_write_png_to_func(append, NULL, SCALED, SCALED, 1, scaled, 0);
    }
    int width, height, channels;
    stbi_image_free(stbi_load_from_memory(file, file_size, &width, &height, &channels, 0));
}
