#include "daemon/firmware/gcno.h"

#include "daemon/bytes.h"

#include <sys/stat.h>

#define GCNO_MAGIC 0x67636e6fu

char *gcc_object_stem(const struct gcc_object *object)
{
    const char *path = object->gcda_path;
    g_autoptr(GString) stem = g_string_new_len(path, (gssize)(strlen(path) - strlen(".gcda")));
    g_strdelimit(stem->str, "\\", '/');
    const char *slash = strrchr(stem->str, '/');
    if (slash && slash[1] == '#') {
        g_string_erase(stem, 0, slash + 1 - stem->str);
        g_strdelimit(stem->str, "#", '/');
        g_string_replace(stem, "/^", "/..", 0);
    }
    /* With a name at its end, the path cannot shrink to the root or a folder. */
    g_string_append(stem, ".gcda");
    char *canonical = g_canonicalize_filename(stem->str + strspn(stem->str, "/"), "/");
    *strrchr(canonical, '.') = 0;
    return canonical;
}

/* With -frandom-seed every build has the same stamp, so the functions must match too. */
static bool lists_functions(const uint8_t *bytes, size_t size, const struct gcc_object *object)
{
    const uint8_t *last = bytes;
    for (unsigned i = 0; i < object->functions->len; i++) {
        const struct gcc_function *function =
            &g_array_index(object->functions, struct gcc_function, i);
        if (!function->present)
            continue;
        uint32_t key[] = {GUINT32_TO_LE(function->ident), GUINT32_TO_LE(function->line_checksum),
                          GUINT32_TO_LE(function->cfg_checksum)};
        last = memmem(last, size - (size_t)(last - bytes), key, sizeof key);
        if (!last && !(last = memmem(bytes, size, key, sizeof key)))
            return false;
    }
    return true;
}

static GBytes *read_if_matching(const char *path, const struct gcc_object *object)
{
    struct stat status;
    char *contents;
    size_t size;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > FIRMWARE_MAX_SIZE || !g_file_get_contents(path, &contents, &size, NULL))
        return NULL;
    g_autoptr(GBytes) file = g_bytes_new_take(contents, size);
    const uint8_t *bytes = (const uint8_t *)contents;
    bool matches = size >= 12 && load_le(bytes, 4) == GCNO_MAGIC &&
                   load_le(bytes + 4, 4) == object->version &&
                   load_le(bytes + 8, 4) == object->stamp && lists_functions(bytes, size, object);
    return matches ? g_steal_pointer(&file) : NULL;
}

GBytes *gcno_find(const struct firmware *firmware, const struct gcc_object *object)
{
    g_autofree char *stem = gcc_object_stem(object);
    g_autofree char *path = g_strconcat(stem, ".gcno", NULL);
    g_autofree char *folder = g_path_get_dirname(firmware_name(firmware));
    GBytes *found = read_if_matching(path, object);
    for (const char *tail = path; !found && tail; tail = strchr(tail + 1, '/')) {
        g_autofree char *below = g_strconcat(folder, tail, NULL);
        g_autofree char *beside = g_strconcat(folder, "/..", tail, NULL);
        found = read_if_matching(below, object);
        found = found ? found : read_if_matching(beside, object);
    }
    return found;
}
