#include "daemon/sizes.h"

#include <math.h>

#define UNITS "KMGT"

bool size_parse_option(const char *option, const char *text, int64_t *bytes, GError **error)
{
    if (!text)
        return true;
    char *unit = NULL;
    double amount = g_ascii_strtod(text, &unit);
    if (g_regex_match_simple("^[0-9]{1,6}(\\.[0-9]+)? ?[" UNITS "](i?B)?\\z", text,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        const char *units = UNITS;
        int power = (int)(strchr(units, g_ascii_toupper(unit[*unit == ' '])) - units) + 1;
        *bytes = (int64_t)ldexp(amount, 10 * power);
        if (*bytes > 0)
            return true;
    }
    return fail_usage(error, "%s takes a size such as 500M or 2G, not '%s'", option, text);
}
