/* Value change dumps, as in section 18 of IEEE 1364-2005. */
#include "daemon/import/wave.h"

#include "daemon/times.h"

#define MAX_CODE_SIZE 32

struct vcd {
    struct wave *wave;
    struct slice text;
    uint64_t line;
    double tick_ns;
    GString *scopes;
    GHashTable *codes; /* to the position of a signal, plus 1 */
    int64_t time_ns;
    bool assigned; /* a used signal, at this time */
};

/* Empty at the end of the text. */
static struct slice next_token(struct vcd *vcd)
{
    const char *at = vcd->text.start, *end = vcd->text.end;
    for (; at < end && g_ascii_isspace(*at); at++)
        vcd->line += *at == '\n';
    struct slice token = {at, at};
    while (token.end < end && !g_ascii_isspace(*token.end))
        token.end++;
    vcd->text.start = token.end;
    return token;
}

static bool is(struct slice token, const char *word)
{
    size_t size = (size_t)(token.end - token.start);
    return size == strlen(word) && memcmp(token.start, word, size) == 0;
}

/* The words up to $end. */
static GStrv take_words(struct vcd *vcd)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (struct slice token;
         token = next_token(vcd), token.start < token.end && !is(token, "$end");) {
        g_autofree char *word = g_utf8_make_valid(token.start, token.end - token.start);
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

static void declare(struct vcd *vcd, GStrv words)
{
    enum {
        TYPE,
        WIDTH,
        CODE,
        NAME
    };
    uint64_t width = 0;
    unsigned count = g_strv_length(words);
    if (count <= NAME || g_str_has_prefix(words[TYPE], "real") ||
        g_hash_table_contains(vcd->codes, words[CODE]) ||
        !g_ascii_string_to_unsigned(words[WIDTH], 10, 1, UINT32_MAX, &width, NULL))
        return;
    /* A range is no part of a name, but the index of a single bit is. */
    GString *name = g_string_new(words[NAME]);
    for (unsigned i = NAME + 1; i < count; i++)
        g_string_append_printf(name, "%s%s", words[i][0] == '[' ? "" : " ", words[i]);
    const char *range = strrchr(name->str, '[');
    if (range && strchr(range, ':'))
        g_string_truncate(name, (size_t)(range - name->str));
    struct signal signal = {.path = g_strconcat(vcd->scopes->str, name->str, NULL),
                            .width = (unsigned)width,
                            .unknown = UINT64_MAX};
    signal.name = g_string_free(name, false);
    g_array_append_val(vcd->wave->signals, signal);
    g_hash_table_insert(vcd->codes, g_strdup(words[CODE]),
                        GUINT_TO_POINTER(vcd->wave->signals->len));
}

static void leave_scope(GString *scopes)
{
    size_t size = scopes->len ? scopes->len - 1 : 0;
    while (size && scopes->str[size - 1] != '.')
        size--;
    g_string_truncate(scopes, size);
}

static void define(struct vcd *vcd, struct slice keyword, GStrv words)
{
    g_autofree char *joined = g_strjoinv("", words);
    if (is(keyword, "$var")) {
        declare(vcd, words);
    } else if (is(keyword, "$scope") && g_strv_length(words) > 1) {
        g_string_append_printf(vcd->scopes, "%s.", g_strdelimit(words[1], ".", '_'));
    } else if (is(keyword, "$upscope")) {
        leave_scope(vcd->scopes);
    } else if (is(keyword, "$timescale")) {
        char *unit = NULL;
        double number = g_ascii_strtod(joined, &unit);
        vcd->tick_ns = number * unit_ns(unit);
    } else if (is(keyword, "$comment") && strstr(joined, "channelsat")) { /* sigrok's */
        frequency_parse(strstr(joined, "channelsat") + strlen("channelsat"),
                        &vcd->wave->sample_rate);
    }
}

static bool read_header(struct vcd *vcd, GError **error)
{
    for (;;) {
        struct slice keyword = next_token(vcd);
        if (keyword.start == keyword.end)
            return fail(error, "it ends before $enddefinitions; export the capture again");
        if (*keyword.start != '$')
            continue;
        g_auto(GStrv) words = take_words(vcd);
        if (is(keyword, "$enddefinitions"))
            break;
        define(vcd, keyword, words);
    }
    if (!(vcd->tick_ns > 0))
        return fail(error, "it does not tell its unit of time; add a line `$timescale 1 ns $end`");
    return vcd->wave->on_signals(vcd->wave, error);
}

static bool refuse(struct vcd *vcd, struct slice token, GError **error)
{
    g_autofree char *quoted = slice_quote(token);
    vcd->wave->line = vcd->line;
    return wave_fail(vcd->wave, error, "'%s' is no time or value of a VCD; export it again",
                     quoted);
}

static bool assign(struct vcd *vcd, struct slice bits, struct slice code, GError **error)
{
    char key[MAX_CODE_SIZE + 1] = {0};
    if (code.start == code.end || bits.start == bits.end)
        return refuse(vcd, bits, error);
    memcpy(key, code.start, (size_t)MIN(code.end - code.start, MAX_CODE_SIZE));
    unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(vcd->codes, key));
    if (position == 0)
        return refuse(vcd, (struct slice){bits.start, code.end}, error);
    struct signal *signal = &g_array_index(vcd->wave->signals, struct signal, position - 1);
    if (!signal->used)
        return true;
    /* A vector is extended with zeros, unless it starts with x or z. */
    signal->value = 0;
    signal->unknown = *bits.start == '0' || *bits.start == '1' ? 0 : UINT64_MAX;
    for (const char *at = bits.start; at < bits.end; at++) {
        signal->value = signal->value << 1 | (*at == '1');
        signal->unknown = signal->unknown << 1 | (*at != '0' && *at != '1');
    }
    vcd->assigned = true;
    vcd->wave->line = vcd->line;
    return true;
}

static bool commit(struct vcd *vcd, GError **error)
{
    bool assigned = vcd->assigned;
    vcd->assigned = false;
    return !assigned || wave_commit(vcd->wave, vcd->time_ns, error);
}

static bool advance(struct vcd *vcd, struct slice token, GError **error)
{
    long double ticks = 0;
    for (const char *at = token.start + 1; at < token.end; at++) {
        if (!g_ascii_isdigit(*at))
            return refuse(vcd, token, error);
        ticks = ticks * 10 + (*at - '0');
    }
    long double time_ns = ticks * vcd->tick_ns + 0.5L;
    if (token.end - token.start < 2 || !(time_ns < (long double)WAVE_MAX_NS))
        return refuse(vcd, token, error);
    /* Changes within a nanosecond, as in a simulator's steps, count as one. */
    if ((int64_t)time_ns != vcd->time_ns && !commit(vcd, error))
        return false;
    vcd->time_ns = (int64_t)time_ns;
    return true;
}

static bool read_token(struct vcd *vcd, struct slice token, GError **error)
{
    struct slice rest = {token.start + 1, token.end};
    switch (g_ascii_tolower(*token.start)) {
    case '#':
        return advance(vcd, token, error);
    case '0':
    case '1':
    case 'x':
    case 'z':
    case 'u':
        return assign(vcd, (struct slice){token.start, rest.start}, rest, error);
    case 'b':
        return assign(vcd, rest, next_token(vcd), error);
    case 'r':
    case 's':
        next_token(vcd);
        return true;
    case '$':
        if (is(token, "$comment"))
            g_strfreev(take_words(vcd));
        return true;
    default:
        return refuse(vcd, token, error);
    }
}

bool wave_read_vcd(struct wave *wave, struct slice text, GError **error)
{
    g_autoptr(GString) scopes = g_string_new(NULL);
    g_autoptr(GHashTable) codes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct vcd vcd = {.wave = wave, .text = text, .line = 1, .scopes = scopes, .codes = codes};
    if (!read_header(&vcd, error))
        return false;
    for (struct slice token; token = next_token(&vcd), token.start < token.end;)
        if (!read_token(&vcd, token, error))
            return false;
    if (!commit(&vcd, error))
        return false;
    /* A last time with no values tells how long the capture went on. */
    if (vcd.time_ns - wave->first_ns > (int64_t)wave->end_ns)
        wave->end_ns = (uint64_t)(vcd.time_ns - wave->first_ns);
    return true;
}
