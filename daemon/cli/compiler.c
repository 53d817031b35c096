#include "daemon/cli/compiler.h"

char *compiler_ask(const char *command, const char *arguments, GError **error)
{
    g_autofree char *program = g_find_program_in_path(command);
    g_autofree char *quoted = program ? g_shell_quote(program) : g_strdup(command);
    g_autofree char *line = g_strconcat(quoted, " ", arguments, NULL);
    g_autofree char *answer = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(line, &answer, &complaint, &status, &cause) ||
        !g_spawn_check_wait_status(status, &cause)) {
        fail(error, "%s", complaint && *complaint ? g_strstrip(complaint) : cause->message);
        return NULL;
    }
    return g_steal_pointer(&answer);
}
