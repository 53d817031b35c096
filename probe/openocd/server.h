/* An OpenOCD process of profd's own. It does not outlive profd. */
#ifndef PROBE_OPENOCD_SERVER_H
#define PROBE_OPENOCD_SERVER_H

#include "probe/kind.h"

struct openocd_server;

/*
 * Runs OpenOCD on `commands`, with a Tcl port on loopback and no other. Calls back once that port
 * is open. Stop the server whether or not that succeeds.
 */
struct openocd_server *openocd_server_start(uv_loop_t *loop, const char *const *commands,
                                            probe_done done, void *context);
uint16_t openocd_server_port(const struct openocd_server *server);

/* Adds OpenOCD's error lines since the last call to `error`, which may be NULL. */
void openocd_server_explain(struct openocd_server *server, GError *error);

/* Ends the process and frees the server. Takes `cause`, or NULL, and hands it on explained. */
void openocd_server_stop(struct openocd_server *server, GError *cause, probe_done done,
                         void *context);

#endif
