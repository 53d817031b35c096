/* One run of the daemon: the loop, with all that it serves, and the thread that records. */
#ifndef DAEMON_SERVE_SESSION_H
#define DAEMON_SERVE_SESSION_H

#include "daemon/capture/schedule.h"

/*
 * Records until the plan is done or a signal asks for the end. With a command in the plan, records
 * until that ends, and sets `command_status` if it was started.
 */
bool session_run(const struct plan *plan, int *command_status, GError **error);

#endif
