#include "daemon/diff/side.h"

void side_clear(struct side *side)
{
    g_free(side->store);
    g_free(side->since);
    g_free(side->until);
    g_free(side->during);
}

/* Takes a name up to `separator` or the end, and tells whether the separator was there. */
static bool take_name(const char **text, const char *separator, char **name)
{
    GString *taken = g_string_new(NULL);
    const char *at = *text;
    for (; *at && !g_str_has_prefix(at, separator); at++) {
        at += at[0] == '\\' && at[1];
        g_string_append_c(taken, *at);
    }
    *name = g_string_free(taken, taken->len == 0);
    *text = *at ? at + strlen(separator) : at;
    return *at != '\0';
}

bool side_parse(const char *text, struct side *side, GError **error)
{
    const char *rest = text;
    bool has_window = take_name(&rest, "@", &side->store);
    if (!has_window && !side->store)
        return fail_usage(error, "a side is empty; give a store, @MARK or @SINCE..UNTIL");
    if (!has_window && !g_file_test(side->store, G_FILE_TEST_EXISTS))
        return fail(error, "there is no store at %s; a window starts with @, as in '@%s'",
                    side->store, text);
    if (!has_window)
        return true;
    if (g_file_test(text, G_FILE_TEST_EXISTS))
        return fail_usage(error,
                          "'%s' is a file, but reads as a window; write \\@ for an @ in a file's "
                          "name, or a backslash after the @ for the window",
                          text);
    if (!take_name(&rest, "..", &side->since)) {
        side->during = g_steal_pointer(&side->since);
        return side->during || fail_usage(error, "'%s' lacks a mark or SINCE..UNTIL after @", text);
    }
    return !take_name(&rest, "..", &side->until) ||
           fail_usage(error, "'%s' has two '..'; write \\. for a dot in a mark's name", text);
}
