#ifndef DAEMON_CLI_COMMANDS_H
#define DAEMON_CLI_COMMANDS_H

#include "daemon/cli/command.h"

extern const struct command borrow_command;
extern const struct command top_command;
extern const struct command calls_command;
extern const struct command diff_command;
extern const struct command check_command;
extern const struct command doctor_command;
extern const struct command export_command;
extern const struct command flags_command;
extern const struct command import_command;
extern const struct command init_command;
extern const struct command log_command;
extern const struct command mark_command;
extern const struct command prune_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command run_command;
extern const struct command serve_command;
extern const struct command trace_command;
extern const struct command probes_command;

/* In the order of `profd --help`; ends with NULL. */
extern const struct command *const commands[];

#endif
