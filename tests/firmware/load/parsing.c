/* Debian's stb libraries split some C into tokens, and pack one rectangle for each. */
#include "tests/firmware/load/load.h"

#include <string.h>

#define STB_C_LEXER_IMPLEMENTATION
#include <stb_c_lexer.h>

#define STBRP_STATIC
#define STBRP_ASSERT(condition)
#define STB_RECT_PACK_IMPLEMENTATION
#include <stb_rect_pack.h>

#define MAX_RECTANGLES 10
#define WIDTH 24

static const char *const sources[] = {
    "int main(void) { return x->y + 0x1f; } // done\n",
    "/* text */ s = \"a\\tb\\n\"; c = 'q'; i <<= 2;",
    "#include <a.h>\nif (a <= b && c != d) e++;",
    "while (n--) total += n * 3 % 7 || !done;",
};

void job_parsing(uint32_t random)
{
    static char strings[64];
    static stbrp_rect rectangles[MAX_RECTANGLES];
    static stbrp_node nodes[WIDTH];
    const char *source = sources[random & 3];
    stb_lexer lexer;
    stb_c_lexer_init(&lexer, source, source + strlen(source), strings, sizeof strings);
    int count = 0;
    while (stb_c_lexer_get_token(&lexer))
        if (count < MAX_RECTANGLES) {
            rectangles[count].w = 1 + (int)(lexer.token % 11);
            rectangles[count].h = 1 + (int)(random >> (2 + count) & 7);
            count++;
        }
    stbrp_context packer;
    stbrp_init_target(&packer, WIDTH, 12, nodes, WIDTH);
    stbrp_setup_heuristic(&packer, (int)(random >> 16 & 1));
    stbrp_pack_rects(&packer, rectangles, count);
}
