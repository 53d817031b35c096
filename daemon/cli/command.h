#ifndef DAEMON_CLI_COMMAND_H
#define DAEMON_CLI_COMMAND_H

#include "daemon/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

struct command;

/* One run of a command. `arguments` starts after the command's name. */
struct invocation {
    const struct command *command;
    char **arguments;
    /* Set by command_parse(): what is left after the options, and the value of --store. */
    char **operands;
    const char *const *store_paths; /* several only if the command merges them */
    const char *store_path;         /* the first */
    int exit_status;                /* a command may set its own; with 0, its error decides */
};

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *summary;
    unsigned min_operands;
    unsigned max_operands;
    bool merges_stores;
    bool (*run)(struct invocation *invocation, GError **error);
};

/* Picks the command that `arguments` names, and runs it. It may set `exit_status`. */
bool command_dispatch(char **arguments, int *exit_status, GError **error);

/*
 * Parses `options` (may be NULL), --store and --help. Returns false when the command must stop:
 * with `error` set for bad usage, and unset after --help.
 */
bool command_parse(struct invocation *invocation, const GOptionEntry *options, GError **error);

/* Prints a line on stdout. It may hold names from a store, so control codes become '?'. */
void command_print_line(const char *line);

/* Prints `value` on stdout, for --json. */
void command_print_json(const json_t *value);

#endif
