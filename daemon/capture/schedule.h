/* When to take snapshots, when to try again, and when to stop. */
#ifndef DAEMON_CAPTURE_SCHEDULE_H
#define DAEMON_CAPTURE_SCHEDULE_H

#include "daemon/capture/link.h"
#include "daemon/capture/pacer.h"
#include "daemon/error.h"

struct plan {
    struct probe_options probe;
    const char *store_path;
    const char *const *elf_paths; /* may be NULL */
    int64_t interval_us;
    int64_t count;       /* 0: no limit */
    int64_t duration_us; /* from the first snapshot; 0: no limit */
    bool wait;           /* for a probe or firmware that is not there at the start */
};

/* Runs on the capture thread. A stop takes one last snapshot. */
bool schedule_run(const struct plan *plan, struct link *link, struct pacer *pacer, GError **error);

#endif
