/* One side of a comparison as users type it: [STORE][@MARK], or [STORE]@[SINCE]..[UNTIL]. */
#ifndef DAEMON_DIFF_SIDE_H
#define DAEMON_DIFF_SIDE_H

#include "daemon/error.h"

/* Each is NULL if it was left out. */
struct side {
    char *store;
    char *since, *until;
    char *during;
};

/* A backslash makes the next character part of a name. Clear the side also after a failure. */
bool side_parse(const char *text, struct side *side, GError **error);
void side_clear(struct side *side);
typedef struct side Side;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

#endif
