/* A comparison for people, and for scripts. Without `all`, unchanged functions are left out. */
#ifndef DAEMON_DIFF_SHOW_H
#define DAEMON_DIFF_SHOW_H

#include "daemon/diff/pairs.h"

/* Lines of text. */
GPtrArray *comparison_lines(const struct comparison *comparison, bool all);

/* docs/diff.md gives the fields. */
json_t *comparison_json(const struct comparison *comparison, bool all);

#endif
