#include "daemon/cli/commands.h"

// clang-format off
const struct command *const commands[] = {
    &record_command,
    &run_command,
    &mark_command,
    &trace_command,
    &borrow_command,
    &init_command,
    &flags_command,
    &check_command,
    &log_command,
    &top_command,
    &calls_command,
    &diff_command,
    &report_command,
    &serve_command,
    &export_command,
    &import_command,
    &probes_command,
    &doctor_command,
    &prune_command,
    NULL,
};
// clang-format on
