#include "daemon/export/order_file.h"

#include "daemon/bytes.h"
#include "daemon/firmware/functions.h"
#include "daemon/firmware/llvm.h"

#include <elf.h>

#define COMPILER_RT_FILE_SIZE (512u << 10)
#define FUNCTION_ALIGNMENT 4u

/* Lists of the function symbols that share a name, or else an address. */
static GHashTable *group_functions(const struct firmware *firmware, bool by_name)
{
    GHashTable *groups = g_hash_table_new_full(by_name ? g_str_hash : g_int64_hash,
                                               by_name ? g_str_equal : g_int64_equal, NULL,
                                               (GDestroyNotify)g_ptr_array_unref);
    const GArray *symbols = firmware_symbols(firmware);
    for (unsigned i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (symbol->type != STT_FUNC)
            continue;
        void *key = by_name ? (void *)symbol->name : &symbol->address;
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (!group)
            g_hash_table_insert(groups, key, group = g_ptr_array_new());
        g_ptr_array_add(group, symbol);
    }
    return groups;
}

/* A section bears one of its function's names: for a C++ constructor, not the one that is called.
 */
static void write_sections(FILE *stream, const GPtrArray *aliases)
{
    static const char *const prefixes[] = {"", "startup.", "hot.", "unlikely.", "exit."};
    const char *separator = "*(";
    for (unsigned i = 0; i < aliases->len; i++) {
        g_autofree char *name = g_strdup(((const struct symbol *)aliases->pdata[i])->name);
        g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.$", '?');
        for (size_t k = 0; k < G_N_ELEMENTS(prefixes); k++, separator = " ")
            fprintf(stream, "%s.text.%s%s", separator, prefixes[k], name);
    }
    fputs(")\n", stream);
}

static void write_word(FILE *stream, uint64_t word)
{
    uint8_t bytes[8];
    store_le(bytes, word, sizeof bytes);
    fwrite(bytes, 1, sizeof bytes, stream);
}

unsigned order_file_write(FILE *stream, enum order_style style, const struct firmware *firmware,
                          const GPtrArray *functions)
{
    g_autoptr(GHashTable) aliases = group_functions(firmware, false);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < functions->len; i++) {
        const struct symbol *function = functions->pdata[i];
        if (function_is_agent(function) || strpbrk(function->name, "\r\n") ||
            !g_hash_table_add(written, (char *)function->name))
            continue;
        if (style == ORDER_LLD)
            fprintf(stream, "%s\n", function->name);
        else if (style == ORDER_GNU)
            write_sections(stream, g_hash_table_lookup(aliases, &function->address));
        else
            write_word(stream, llvm_hash(function->name, strlen(function->name)));
    }
    unsigned count = g_hash_table_size(written);
    for (unsigned i = count; style == ORDER_RAW && i < MAX(count + 1, COMPILER_RT_FILE_SIZE / 8);
         i++)
        write_word(stream, 0);
    return count;
}

static int compare_names(const void *left, const void *right)
{
    const struct heat *a = left, *b = right;
    return strcmp(a->function->name, b->function->name);
}

static int compare_amounts(const void *left, const void *right)
{
    const struct heat *a = left, *b = right;
    return (a->amount < b->amount) - (a->amount > b->amount);
}

static GArray *sum_by_name(const GArray *heats)
{
    GArray *sums = g_array_copy((GArray *)heats);
    g_array_sort(sums, compare_names);
    struct heat *all = (struct heat *)sums->data;
    unsigned count = 0;
    for (unsigned i = 0; i < sums->len; i++) {
        if (count > 0 && compare_names(&all[count - 1], &all[i]) == 0)
            all[count - 1].amount += all[i].amount;
        else
            all[count++] = all[i];
    }
    return g_array_set_size(sums, count);
}

/* A linker moves every function of a name, also the static ones of other files. */
static uint64_t room_for(const struct symbol *function, const GPtrArray *namesakes)
{
    uint64_t room = 0;
    for (unsigned i = 0; i < namesakes->len; i++) {
        const struct symbol *other = namesakes->pdata[i];
        uint64_t size = other->address == function->address ? function->size : other->size;
        room += (MIN(size, UINT32_MAX) + FUNCTION_ALIGNMENT - 1) / FUNCTION_ALIGNMENT *
                FUNCTION_ALIGNMENT;
    }
    return room;
}

GPtrArray *order_hottest(const struct firmware *firmware, const GArray *heats, uint64_t budget,
                         uint64_t *used)
{
    g_autoptr(GHashTable) namesakes = group_functions(firmware, true);
    g_autoptr(GArray) sums = sum_by_name(heats);
    g_array_sort(sums, compare_amounts);
    GPtrArray *functions = g_ptr_array_new();
    *used = 0;
    for (unsigned i = 0; i < sums->len && g_array_index(sums, struct heat, i).amount > 0; i++) {
        const struct symbol *function = g_array_index(sums, struct heat, i).function;
        uint64_t room = room_for(function, g_hash_table_lookup(namesakes, function->name));
        if (function_is_agent(function) || room > budget - *used)
            continue;
        *used += room;
        g_ptr_array_add(functions, (void *)function);
    }
    return functions;
}
