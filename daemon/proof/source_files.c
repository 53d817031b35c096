#include "daemon/proof/source_files.h"

#include "daemon/bytes.h"
#include "daemon/firmware/llvm.h"
#include "daemon/firmware/llvm_names.h"

/* Four words, of which the second is the size of the list that follows. */
#define LIST_HEADER_SIZE 16u
#define MAX_PATH 4096u

const char *source_file_keep(GStringChunk *text, const char *folder, const char *file)
{
    if (!*file || strnlen(folder, MAX_PATH) == MAX_PATH || strnlen(file, MAX_PATH) == MAX_PATH)
        return NULL;
    if (!g_path_is_absolute(folder))
        return g_string_chunk_insert_const(text, file);
    g_autofree char *path = g_canonicalize_filename(file, folder);
    return g_string_chunk_insert_const(text, path);
}

/* The first name is the compiler's working folder. */
static GPtrArray *read_list(const uint8_t *at, const uint8_t *end, uint64_t *budget,
                            GStringChunk *text)
{
    GPtrArray *files = g_ptr_array_new();
    uint64_t count = 0;
    g_autoptr(GBytes) run = take_uleb(&at, end, &count) ? llvm_take_run(&at, end, budget) : NULL;
    size_t size = 0;
    at = run ? g_bytes_get_data(run, &size) : NULL;
    if (size == 0)
        return files;
    end = at + size;
    g_autofree char *folder = NULL;
    for (uint64_t length; take_uleb(&at, end, &length) && length <= (uint64_t)(end - at);
         at += length) {
        g_autofree char *name = g_strndup((const char *)at, length);
        folder = folder ? folder : g_strdup(name);
        g_ptr_array_add(files, (char *)source_file_keep(text, folder, name));
    }
    return files;
}

GHashTable *llvm_source_files(const struct firmware *firmware, GStringChunk *text)
{
    GHashTable *lists = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                              (GDestroyNotify)g_ptr_array_unref);
    const struct section *section = firmware_section(firmware, "__llvm_covmap");
    uint64_t budget = LLVM_MAX_NAMES_SIZE;
    for (uint64_t at = 0; section && section->bytes && at + LIST_HEADER_SIZE <= section->size;) {
        uint64_t size = load_le(section->bytes + at + 4, 4);
        at += LIST_HEADER_SIZE;
        if (size > section->size - at)
            break;
        const uint8_t *list = section->bytes + at;
        uint64_t hash = llvm_hash(list, size);
        g_hash_table_insert(lists, g_memdup2(&hash, sizeof hash),
                            read_list(list, list + size, &budget, text));
        at = (at + size + 7) & ~UINT64_C(7);
    }
    return lists;
}

const char *llvm_source_file(GHashTable *lists, uint64_t list_hash, uint32_t index)
{
    const GPtrArray *files = g_hash_table_lookup(lists, &list_hash);
    return files && index < files->len ? files->pdata[index] : NULL;
}
