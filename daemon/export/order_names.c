/* From the names in a compiler's profile to the symbols that a linker knows. */
#include "daemon/export/order_sources.h"
#include "daemon/firmware/functions.h"

#include <elf.h>

struct symbol_index {
    GHashTable *by_stem; /* lists of struct symbol */
};

/* Copies of f have names like f.part.0. But f.cold rarely runs, and f.local is only an alias. */
static char *stem_of(const char *name)
{
    return g_strndup(name, strcspn(name, "."));
}

struct symbol_index *symbol_index_new(const struct firmware *firmware)
{
    struct symbol_index *index = g_new(struct symbol_index, 1);
    index->by_stem =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    const GArray *symbols = firmware_symbols(firmware);
    for (unsigned i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (symbol->type != STT_FUNC || strstr(symbol->name, ".cold") ||
            g_str_has_suffix(symbol->name, ".local"))
            continue;
        g_autofree char *stem = stem_of(symbol->name);
        GPtrArray *list = g_hash_table_lookup(index->by_stem, stem);
        if (!list)
            g_hash_table_insert(index->by_stem, g_steal_pointer(&stem), list = g_ptr_array_new());
        g_ptr_array_add(list, symbol);
    }
    return index;
}

void symbol_index_free(struct symbol_index *index)
{
    g_hash_table_unref(index->by_stem);
    g_free(index);
}

const GPtrArray *symbol_index_find(const struct symbol_index *index, const char *profile_name)
{
    g_autofree char *stem = stem_of(name_without_file(profile_name));
    return g_hash_table_lookup(index->by_stem, stem);
}
