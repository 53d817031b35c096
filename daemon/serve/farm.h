/* The stores that a server shows, one for each board. Any thread may use it. */
#ifndef DAEMON_SERVE_FARM_H
#define DAEMON_SERVE_FARM_H

#include "daemon/query/reader.h"

struct farm {
    const char *const *stores;
    const char *elf_path; /* may be NULL */
    char **boards; /* a distinct name for each store: its board's, or its path if two share that */
    /* Apart, since a reader remembers the boots of its last question alone. */
    GAsyncQueue *whole_readers, *window_readers;
};

/* Fails unless each path is a store. Both arguments must outlive the farm. */
struct farm *farm_new(const char *const *stores, const char *elf_path, GError **error);
void farm_free(struct farm *farm);
typedef struct farm Farm;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Farm, farm_free)

/* A table, and the reader that no other thread may use while it exists. */
struct reading {
    GAsyncQueue *pool;
    struct reader *reader;
    struct table *table; /* NULL after a failure */
};

/* Waits while all of a few readers are in use. */
struct reading farm_read(const struct farm *farm, const struct selection *selection,
                         GError **error);
void reading_clear(struct reading *reading);
typedef struct reading Reading;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

#endif
