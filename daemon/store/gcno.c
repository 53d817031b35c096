#include "daemon/store/gcno.h"

#include "daemon/firmware/gcno.h"

static char *attachment_name(const struct gcc_object *object)
{
    g_autofree char *path = g_strescape(object->gcda_path, NULL);
    return g_strdup_printf("gcno %08x %s", object->stamp, path);
}

bool store_save_gcnos(struct store *store, int64_t firmware, const struct firmware *elf,
                      GError **error)
{
    /* Metadata that cannot be read is reported by the exports that need it. */
    g_autoptr(GArray) objects = gcc_objects_read(elf, NULL);
    for (unsigned i = 0; objects && i < objects->len; i++) {
        const struct gcc_object *object = &g_array_index(objects, struct gcc_object, i);
        g_autofree char *name = attachment_name(object);
        g_autoptr(GBytes) kept = store_load_attachment(store, firmware, name, error);
        g_autoptr(GBytes) found = kept || *error ? NULL : gcno_find(elf, object);
        if (*error || (found && !store_save_attachment(store, firmware, name, found, error)))
            return false;
    }
    return true;
}

GBytes *store_load_gcno(struct store *store, int64_t firmware, const struct firmware *elf,
                        const struct gcc_object *object, GError **error)
{
    g_autofree char *name = attachment_name(object);
    GBytes *kept = store_load_attachment(store, firmware, name, error);
    return kept || *error ? kept : gcno_find(elf, object);
}
