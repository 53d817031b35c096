#include "daemon/cli/command.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>

int main(int argc, char **argv)
{
    (void)argc;
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A peer that goes away is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);

    g_autoptr(GError) error = NULL;
    if (command_dispatch(argv + 1, &error) && (fflush(stdout) != 0 || ferror(stdout)) &&
        errno != EPIPE)
        fail(&error, "cannot write to stdout: %s", g_strerror(errno));
    if (!error)
        return EXIT_SUCCESS;
    g_printerr("profd: %s\n", error->message);
    return error->domain == PROFD_ERROR ? error->code : PROFD_ERROR_FAILED;
}
