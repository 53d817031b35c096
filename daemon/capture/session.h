/* One run of the daemon: the loop, its signals, and the thread that records. */
#ifndef DAEMON_CAPTURE_SESSION_H
#define DAEMON_CAPTURE_SESSION_H

#include "daemon/capture/schedule.h"

/* Records until the plan is done, or until SIGINT, SIGTERM or SIGHUP. */
bool session_run(const struct plan *plan, GError **error);

#endif
