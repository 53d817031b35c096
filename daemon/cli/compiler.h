/* The compiler that `profd flags` was given. */
#ifndef DAEMON_CLI_COMPILER_H
#define DAEMON_CLI_COMPILER_H

#include "daemon/error.h"

enum family {
    CLANG,
    GCC,
};

struct compiler {
    enum family family;
    unsigned version;
    const char *command; /* a program's path, or else words as in make's CC, such as "ccache gcc" */
};

/*
 * Runs the command with `arguments`, which are quoted as for a shell, and returns what it printed.
 * The error is its complaint alone. Free with g_free().
 */
char *compiler_ask(const char *command, const char *arguments, GError **error);

#endif
