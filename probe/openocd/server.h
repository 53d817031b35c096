/* An OpenOCD process of profd's own. It does not outlive profd. */
#ifndef PROBE_OPENOCD_SERVER_H
#define PROBE_OPENOCD_SERVER_H

#include "probe/kind.h"

struct openocd_server;

/*
 * Runs OpenOCD on `commands`, with no port: it takes Tcl on its standard input, which no other user
 * can reach. Calls back once it does. Stop the server whether or not that succeeds.
 */
struct openocd_server *openocd_server_start(uv_loop_t *loop, const char *const *commands,
                                            probe_done done, void *context);
/* Hands over the descriptors for its standard input and output. */
void openocd_server_take_pipes(struct openocd_server *server, int *scripts, int *replies);

/* Adds OpenOCD's error lines since the last call to `error`, which may be NULL. */
void openocd_server_explain(struct openocd_server *server, GError *error);

/* Ends the process and frees the server. Takes `cause`, or NULL, and hands it on explained. */
void openocd_server_stop(struct openocd_server *server, GError *cause, probe_done done,
                         void *context);

#endif
