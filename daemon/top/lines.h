/* A view as lines of text, for the screen and for a pipe alike. */
#ifndef DAEMON_TOP_LINES_H
#define DAEMON_TOP_LINES_H

#include "daemon/top/view.h"

/* What stands above the table. The first line is the recorder's state. Free with g_strfreev(). */
char **lines_summary(const struct view *view);

/* Only the columns that this firmware can fill. Free both with g_free(). */
char *lines_heading(const struct view *view, enum sort_key sorted_by);
char *lines_row(const struct view *view, unsigned index);

#endif
