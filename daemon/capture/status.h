/* Tells on stderr how recording goes: notices, and on a terminal a line that is kept up to date. */
#ifndef DAEMON_CAPTURE_STATUS_H
#define DAEMON_CAPTURE_STATUS_H

#include "daemon/firmware/layout.h"

struct status {
    bool line_shown;
};

void status_notice(struct status *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

void status_snapshot(struct status *status, int64_t number, int64_t boot,
                     const struct layout *layout, const uint8_t *image, int64_t duration_us);

/* Leaves the last line standing. */
void status_finish(struct status *status);

#endif
