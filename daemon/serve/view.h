/* What a report, or one request to the server, is about. */
#ifndef DAEMON_SERVE_VIEW_H
#define DAEMON_SERVE_VIEW_H

#include "daemon/export/merge.h"

struct view {
    struct selection selection;
    const char *elf_path; /* may be NULL */
};

#endif
