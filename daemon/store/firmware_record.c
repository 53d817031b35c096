#include "daemon/store/database.h"
#include "daemon/store/gcno.h"

#define ELF_ATTACHMENT "elf"
#define IMAGE_ATTACHMENT "image"

void firmware_record_free(struct firmware_record *record)
{
    identity_clear(&record->identity);
    g_free(record->elf_name);
    g_free(record);
}

static bool load_layout(struct store *store, struct firmware_record *record, GError **error)
{
    g_autoptr(Query) query = query_start(
        store, error, "SELECT kind, address, size FROM region WHERE firmware = ? ORDER BY position",
        "i", record->id);
    while (query_next(query, error))
        if (!layout_add(&record->layout, (enum profd_region_kind)sqlite3_column_int(query, 0),
                        (uint64_t)sqlite3_column_int64(query, 1),
                        (uint64_t)sqlite3_column_int64(query, 2), NULL))
            return store_damaged(store, "a firmware's layout", error);
    return !*error;
}

struct firmware_record *store_firmware(struct store *store, int64_t id, GError **error)
{
    g_autoptr(Query) query = query_start(store, error,
                                         "SELECT identity, image_address, elf_name FROM firmware "
                                         "WHERE id = ? AND identity IS NOT NULL",
                                         "i", id);
    if (!query_next(query, error)) {
        if (!*error)
            store_damaged(store, "a firmware", error);
        return NULL;
    }
    g_autoptr(FirmwareRecord) record = g_new0(struct firmware_record, 1);
    record->id = id;
    record->identity.name = query_text(query, 0);
    record->identity.image_address = (uint64_t)sqlite3_column_int64(query, 1);
    record->elf_name = query_text(query, 2);
    record->identity.image = store_load_attachment(store, id, IMAGE_ATTACHMENT, error);
    return !*error && load_layout(store, record, error) ? g_steal_pointer(&record) : NULL;
}

GPtrArray *store_firmwares(struct store *store, GError **error)
{
    g_autoptr(GPtrArray) records =
        g_ptr_array_new_with_free_func((GDestroyNotify)firmware_record_free);
    g_autoptr(Query) query =
        query_start(store, error,
                    "SELECT firmware FROM boot GROUP BY firmware ORDER BY "
                    "max((SELECT max(id) FROM snapshot WHERE snapshot.boot = boot.id)) DESC",
                    "");
    while (query_next(query, error)) {
        struct firmware_record *record =
            store_firmware(store, sqlite3_column_int64(query, 0), error);
        if (!record)
            return NULL;
        g_ptr_array_add(records, record);
    }
    return *error ? NULL : g_steal_pointer(&records);
}

static struct firmware_record *find_firmware(struct store *store, const struct identity *identity,
                                             const struct layout *layout, GError **error)
{
    /* A RAM image gives only the start of a build ID. */
    g_autoptr(Query) query = query_start(store, error,
                                         "SELECT id FROM firmware WHERE instr(identity, ?1) = 1 "
                                         "OR instr(?1, identity) = 1",
                                         "t", identity->name);
    while (query_next(query, error)) {
        g_autoptr(FirmwareRecord) record =
            store_firmware(store, sqlite3_column_int64(query, 0), error);
        if (!record || layout_equal(&record->layout, layout))
            return g_steal_pointer(&record);
    }
    return NULL;
}

struct firmware_record *store_add_firmware(struct store *store, const struct identity *identity,
                                           const struct layout *layout, GError **error)
{
    struct firmware_record *known = find_firmware(store, identity, layout, error);
    if (known || *error)
        return known;

    int64_t id = 0;
    bool done =
        transaction_begin(store, error) &&
        query_run(store, &id, error,
                  "INSERT INTO firmware (identity, image_address) VALUES (?, ?) RETURNING id", "ti",
                  identity->name, (int64_t)identity->image_address) &&
        (!identity->image ||
         store_save_attachment(store, id, IMAGE_ATTACHMENT, identity->image, error));
    for (unsigned i = 0; done && i < layout->count; i++) {
        const struct region *region = &layout->regions[i];
        done = query_run(store, NULL, error, "INSERT INTO region VALUES (?, ?, ?, ?, ?)", "iiiii",
                         id, (int64_t)i, (int64_t)region->kind, (int64_t)region->address,
                         (int64_t)region->size);
    }
    return transaction_end(store, done, error) ? store_firmware(store, id, error) : NULL;
}

bool store_save_elf(struct store *store, int64_t firmware, const struct firmware *elf,
                    GError **error)
{
    g_autoptr(GBytes) kept = store_load_attachment(store, firmware, ELF_ATTACHMENT, error);
    if (*error || !store_save_gcnos(store, firmware, elf, error))
        return false;
    /* A stripped copy has the same identity, and must not replace the full one. */
    if (kept && g_bytes_get_size(kept) >= g_bytes_get_size(firmware_elf(elf)))
        return true;
    g_autofree char *name = g_filename_display_basename(firmware_name(elf));
    bool done = transaction_begin(store, error) &&
                store_save_attachment(store, firmware, ELF_ATTACHMENT, firmware_elf(elf), error) &&
                query_run(store, NULL, error, "UPDATE firmware SET elf_name = ? WHERE id = ?", "ti",
                          name, firmware);
    return transaction_end(store, done, error);
}

struct firmware *store_load_elf(struct store *store, const struct firmware_record *record,
                                GError **error)
{
    g_autoptr(GBytes) elf = store_load_attachment(store, record->id, ELF_ATTACHMENT, error);
    if (elf && record->elf_name)
        return firmware_parse(elf, record->elf_name, error);
    if (!*error)
        fail(error, "the store has no ELF for firmware %s; give it once with --elf FILE",
             record->identity.name);
    return NULL;
}
