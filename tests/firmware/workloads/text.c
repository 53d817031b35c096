/* stb_sprintf prints a line of C, and stb_c_lexer splits it into tokens. */
#include "tests/firmware/workloads/workload.h"

#include <string.h>

#define STB_SPRINTF_IMPLEMENTATION
#include <stb_sprintf.h>

#define STB_C_LEXER_IMPLEMENTATION
#include <stb_c_lexer.h>

void workload(uint32_t random)
{
    static char line[256], strings[256];
    int size = stbsp_snprintf(line, sizeof line,
                              "if (x%u <= %#x) { y += %.*f * %d; /* %8s */ puts(\"%e\\n\"); }",
                              (unsigned)random % 100, (unsigned)random, (int)(random % 7),
                              random / 37.0, (int)random - 5000000, "note", random * 1e9);
    stb_lexer lexer;
    stb_c_lexer_init(&lexer, line, line + size, strings, sizeof strings);
    while (stb_c_lexer_get_token(&lexer)) {
    }
}
