/* How the recording of one store goes now. It needs no ELF. */
#ifndef DAEMON_QUERY_HEALTH_H
#define DAEMON_QUERY_HEALTH_H

#include "daemon/error.h"

#include <jansson.h>

enum recorder_state {
    RECORDER_RUNNING,
    RECORDER_IN_GAP, /* it runs, but has lost the board or lent the probe */
    RECORDER_STOPPED,
};

struct health {
    char *board; /* the store's name, with no folder and no ".db" */
    enum recorder_state state;
    char *gap_cause; /* NULL unless recording broke off after the newest snapshot */

    /* Of the newest snapshot; all 0 or NULL before the first. */
    int64_t snapshot, boot, time_us;
    char *identity;
    int64_t firmware; /* its id in the store */
    int64_t gaps;     /* in the whole store */

    /* Over the last few snapshots of that boot, which follow `recent_since`; 0 with just one. */
    int64_t recent_since, recent_us;
    double link_busy;    /* the share of that time in which counters were being read */
    int64_t snapshot_us; /* how long the newest took to read */
};

struct health *health_read(const char *store_path, GError **error);
void health_free(struct health *health);
typedef struct health Health;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Health, health_free)

/* docs/top.md gives the fields. */
json_t *health_json(const struct health *health);

#endif
