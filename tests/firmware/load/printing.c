/* Debian's stb_sprintf. */
#include "tests/firmware/load/load.h"

#define STB_SPRINTF_STATIC
#define STB_SPRINTF_NOUNALIGNED
#define STB_SPRINTF_IMPLEMENTATION
#include <stb_sprintf.h>

static char line[200];

void job_printing(uint32_t random)
{
    int number = (int)(random >> 4 & 0xffff) - 0x8000;
    switch (random & 3) {
    case 0:
        stbsp_snprintf(line, sizeof line, "%d %-8u %05x %c %%", number, random, random, 'a');
        break;
    case 1:
        stbsp_snprintf(line, sizeof line, "%s and %12s, %.3s", "one", "two", "three");
        break;
    case 2:
        stbsp_snprintf(line, sizeof line, "%.2f %e", number / 8.0, number * 1024.0);
        break;
    default:
        stbsp_snprintf(line, sizeof line, "%+ld %#o %lld", (long)number, random, 1LL << 40);
    }
}
