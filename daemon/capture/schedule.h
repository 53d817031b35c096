/* When to take snapshots, when to try again, and when to stop. */
#ifndef DAEMON_CAPTURE_SCHEDULE_H
#define DAEMON_CAPTURE_SCHEDULE_H

#include "daemon/capture/request.h"
#include "daemon/capture/target.h"
#include "daemon/capture/trace_plan.h"
#include "daemon/store/store.h"

/* The marks that `profd run` leaves around its command. */
#define RUN_START_MARK "run-start"
#define RUN_END_MARK "run-end"

/* What the user asked for. */
struct plan {
    struct probe_options probe;
    struct trace_plan trace;
    const char *store_path;
    struct attach_options attach;
    int64_t interval_us;
    int64_t count;       /* 0: no limit */
    int64_t duration_us; /* from the first snapshot; 0: no limit */
    int64_t max_size;    /* of the store, in bytes; 0: no limit */
    bool wait;           /* for a probe or firmware that is not there at the start */
    char **command;      /* to record around, or NULL */
};

/* What the capture thread works with. */
struct capture {
    const struct plan *plan;
    struct store *store;
    struct link *link;
    struct pacer *pacer;
    GAsyncQueue *requests; /* of struct request */
    uv_async_t *started;   /* sent once: after the first snapshot, or the first try if waiting */
};

/* Runs on the capture thread. A stop takes one last snapshot. */
bool schedule_run(const struct capture *capture, GError **error);

#endif
