/*
 * How top, diff, reports and metrics read stores. A reader keeps what it has parsed of each ELF,
 * and opens the stores anew for each question: it follows a recorder, and a change of firmware. One
 * thread at a time may use a reader and what it returned. Nothing here prints.
 */
#ifndef DAEMON_QUERY_READER_H
#define DAEMON_QUERY_READER_H

#include "daemon/query/table.h"

struct reader;

/* With `elf_path` the reader sees that firmware alone; with NULL, the newest of each window. */
struct reader *reader_new(const char *elf_path, GError **error);
void reader_free(struct reader *reader);
typedef struct reader Reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* How tables give the times of events from now on. */
void reader_set_clock(struct reader *reader, struct profile_options clock);

/*
 * Fails in the domain WINDOW_EMPTY_ERROR if no snapshot is in the window, as before a recorder's
 * first. The table may outlive the reader.
 */
struct table *reader_table(struct reader *reader, const struct selection *selection,
                           GError **error);

#endif
