/* Tells on stderr how recording goes: notices, and on a terminal a line that is kept up to date. */
#ifndef DAEMON_CAPTURE_STATUS_H
#define DAEMON_CAPTURE_STATUS_H

#include "daemon/firmware/layout.h"

struct status {
    bool wants_line;
    bool line_shown;
    bool to_journal;
};

/* No line is kept unless `owns_terminal`. */
struct status status_new(bool owns_terminal);

void status_notice(struct status *status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A failure that recording tries to get over. */
void status_trouble(struct status *status, const char *cause);

void status_snapshot(struct status *status, int64_t number, int64_t boot,
                     const struct layout *layout, const uint8_t *image, int64_t duration_us);

/* Leaves the last line standing. */
void status_finish(struct status *status);

#endif
