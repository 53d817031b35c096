#include "daemon/cli/commands.h"

const struct command *const commands[] = {
    &init_command,
    &flags_command,
    &export_command,
    NULL,
};
