/*
 * Reads the source files that a firmware names. The ELF is untrusted, so a path counts only if,
 * with all links followed, it is a regular text file with the suffix of a source.
 */
#ifndef DAEMON_SERVE_SOURCES_H
#define DAEMON_SERVE_SOURCES_H

#include "daemon/query/table.h"
#include "daemon/serve/line_counts.h"

/* A GOptionEntry that fills in a string vector. */
// clang-format off
#define SOURCES_OPTION(folders)                                                                    \
    {"sources", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, folders,                                        \
     "Take sources only from this folder, also if they have moved there; may be repeated", "DIR"}
// clang-format on

/* Replaces each of the folders, which may be NULL, by its real path. */
bool sources_resolve_folders(char **folders, GError **error);

struct sources;

/*
 * With `folders`, from sources_resolve_folders(), only files below them are read; with NULL, any.
 * Both must outlive the result.
 */
struct sources *sources_new(const struct table *table, char **folders);
void sources_free(struct sources *sources);
typedef struct sources Sources;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/*
 * One of page_files() for the page: its text or why there is none, whether it has changed since
 * the build, and its `counts` or why there are none. Either of the last two may be NULL.
 */
json_t *source_json(const struct sources *sources, const char *path,
                    const struct line_counts *counts, const GError *why_no_counts);

#endif
