/* Tells on stderr that work goes on, once it has taken two seconds. */
#ifndef DAEMON_PROGRESS_H
#define DAEMON_PROGRESS_H

#include <glib.h>
#include <stdint.h>

struct progress;

/* `what` is like "writing the report". A thread of its own tells, so the work may block. */
struct progress *progress_start(const char *what);

/* Adds "`done` of `total` `unit`" to what is told; `unit` is a literal. `progress` may be NULL. */
void progress_step(struct progress *progress, uint64_t done, uint64_t total, const char *unit);

void progress_end(struct progress *progress);
typedef struct progress Progress;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_end)

#endif
