/* The options that choose a firmware and a window, for every command that reads a recording. */
#ifndef DAEMON_CLI_SUBJECT_OPTIONS_H
#define DAEMON_CLI_SUBJECT_OPTIONS_H

#include "daemon/export/events.h"

// clang-format off
#define ELF_OPTION(path)                                                                           \
    {"elf", 0, 0, G_OPTION_ARG_FILENAME, path,                                                     \
     "The firmware (default: the one in the store)", "FILE"}
#define SINCE_OPTION(point)                                                                        \
    {"since", 0, 0, G_OPTION_ARG_FILENAME, point,                                                  \
     "Start after a snapshot, mark, time or age", "POINT"}

#define CLOCK_OPTIONS(rate, ticks)                                                                 \
    {"clock", 0, 0, G_OPTION_ARG_FILENAME, rate, clock_option.description, "RATE"},                \
    {"ticks", 0, 0, G_OPTION_ARG_NONE, ticks, ticks_option.description, NULL}

/* Four GOptionEntry, which fill in the struct subject_query that `query` points to. */
#define SUBJECT_OPTIONS(query)                                                                     \
    ELF_OPTION(&(query)->elf_path),                                                                \
    SINCE_OPTION(&(query)->since),                                                                 \
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &(query)->until,                                        \
     "End at a snapshot, mark, time or age", "POINT"},                                             \
    {"during", 0, 0, G_OPTION_ARG_FILENAME, &(query)->during,                                      \
     "From that mark to the next, in place of those two", "MARK"}
// clang-format on

static inline void subject_query_clear(struct subject_query *query)
{
    g_free(query->elf_path);
    g_free(query->since);
    g_free(query->until);
    g_free(query->during);
}

typedef struct subject_query SubjectQuery;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubjectQuery, subject_query_clear)

#endif
