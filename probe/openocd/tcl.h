/* A connection to OpenOCD's Tcl server. */
#ifndef PROBE_OPENOCD_TCL_H
#define PROBE_OPENOCD_TCL_H

#include "probe/kind.h"

struct tcl;

/* Takes `error`: PROBE_ERROR_FAULT if the script failed, or PROBE_ERROR_LOST. `result` is then
 * NULL. */
typedef void tcl_replied(void *context, const char *result, GError *error);

/* Close the connection whether or not it succeeds. */
struct tcl *tcl_connect(uv_loop_t *loop, const char *host, uint16_t port, probe_done done,
                        void *context);
/* Takes the descriptors for the standard input and output of an OpenOCD with `tcl_port pipe`. */
struct tcl *tcl_adopt(uv_loop_t *loop, int scripts, int replies);
/* One script at a time. Never calls back from within. */
void tcl_run(struct tcl *tcl, const char *script, unsigned limit_ms, tcl_replied *replied,
             void *context);
/* Moves the trace bytes that OpenOCD has pushed to `bytes`. True if some may have been lost. */
bool tcl_take_trace(struct tcl *tcl, GByteArray *bytes);
/* No script may be under way. */
void tcl_close(struct tcl *tcl, probe_done done, void *context);

/* One Tcl word that stands for exactly `text`. */
char *tcl_quote(const char *text);

#endif
