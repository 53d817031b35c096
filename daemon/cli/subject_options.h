/* The options that choose a firmware and a window, for every command that reads a recording. */
#ifndef DAEMON_CLI_SUBJECT_OPTIONS_H
#define DAEMON_CLI_SUBJECT_OPTIONS_H

#include "daemon/export/subject.h"

/* Three GOptionEntry, which fill in the struct subject_query that `query` points to. */
// clang-format off
#define SUBJECT_OPTIONS(query)                                                                     \
    {"elf", 0, 0, G_OPTION_ARG_FILENAME, &(query)->elf_path,                                       \
     "The firmware (default: the one in the store)", "FILE"},                                      \
    {"since", 0, 0, G_OPTION_ARG_FILENAME, &(query)->since,                                        \
     "Start after a snapshot, mark, time or age", "POINT"},                                        \
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &(query)->until,                                        \
     "End at a snapshot, mark, time or age", "POINT"}
// clang-format on

static inline void subject_query_clear(struct subject_query *query)
{
    g_free(query->elf_path);
    g_free(query->since);
    g_free(query->until);
}

typedef struct subject_query SubjectQuery;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubjectQuery, subject_query_clear)

#endif
