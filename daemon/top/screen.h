/* `profd top` on a terminal. */
#ifndef DAEMON_TOP_SCREEN_H
#define DAEMON_TOP_SCREEN_H

#include "daemon/top/view.h"

struct screen {
    struct reader *reader;
    struct selection selection;
    struct view *view; /* the first to show; the screen replaces it, and the caller frees it */
    enum sort_key sort;
    int64_t every_us;
};

/* Until the user quits. False, with nothing drawn, if the terminal cannot show a screen. */
bool screen_run(struct screen *screen);

#endif
