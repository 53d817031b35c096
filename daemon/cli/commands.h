#ifndef DAEMON_CLI_COMMANDS_H
#define DAEMON_CLI_COMMANDS_H

#include "daemon/cli/command.h"

/* In the order of `profd --help`; ends with NULL. */
extern const struct command *const commands[];

#endif
