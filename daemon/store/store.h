/*
 * The store: one SQLite file. docs/store.md gives the format. One thread at a time may use a
 * handle. Every function of the store needs a non-NULL `error`.
 */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include "daemon/firmware/identity.h"

struct store;

enum store_access {
    STORE_READ,   /* it must exist; a recorder may be writing it */
    STORE_RECORD, /* creates it if need be, and keeps other recorders out */
};

struct store *store_open(const char *path, enum store_access access, GError **error);
void store_close(struct store *store);
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Has store_close() remove the file, if this handle created it and stored no boot in it. */
void store_discard_if_unused(struct store *store);

const char *store_path(const struct store *store);
/* A board's name: that of its store, with no folder and no ".db". Free with g_free(). */
char *board_of_store(const char *store_path);
bool store_is_writable(const struct store *store);

struct firmware_record {
    int64_t id;
    struct identity identity;
    struct layout layout;
    char *elf_name; /* NULL while the store has no ELF for it */
};

void firmware_record_free(struct firmware_record *record);
typedef struct firmware_record FirmwareRecord;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FirmwareRecord, firmware_record_free)

/* Finds that firmware, or adds it. */
struct firmware_record *store_add_firmware(struct store *store, const struct identity *identity,
                                           const struct layout *layout, GError **error);
struct firmware_record *store_firmware(struct store *store, int64_t id, GError **error);
/* Every struct firmware_record, the most recently recorded first. */
GPtrArray *store_firmwares(struct store *store, GError **error);

/* Keeps the ELF, and the files that exports need beside it. The caller has checked its identity. */
bool store_save_elf(struct store *store, int64_t firmware, const struct firmware *elf,
                    GError **error);
struct firmware *store_load_elf(struct store *store, const struct firmware_record *record,
                                GError **error);

/* Named files of one firmware. Saving replaces; loading gives NULL with no error if absent. */
bool store_save_attachment(struct store *store, int64_t firmware, const char *name, GBytes *bytes,
                           GError **error);
GBytes *store_load_attachment(struct store *store, int64_t firmware, const char *name,
                              GError **error);

#endif
