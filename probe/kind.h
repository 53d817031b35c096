/* What every kind of probe is built from. */
#ifndef PROBE_KIND_H
#define PROBE_KIND_H

#include "probe/probe.h"

/* One call of probe_open(). */
struct probe_request {
    uv_loop_t *loop;
    const struct probe_options *options;
    const char *argument; /* what follows the first colon of the SPEC, or NULL */
    probe_opened opened;
    void *context;
};

/* The request is the caller's: an opener copies it. */
typedef void probe_opener(const struct probe_request *request);

probe_opener cmsis_dap_open;
probe_opener dump_open;
probe_opener openocd_open;
probe_opener own_usb_open;
probe_opener serial_open;
probe_opener stlink_open;

GError *probe_error_new(enum probe_error code, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Both take `error`, which may be NULL, and call back from a later turn of the loop. */
void probe_defer(uv_loop_t *loop, unsigned milliseconds, probe_done done, void *context,
                 GError *error);
void probe_answer(const struct probe_request *request, struct probe *probe, GError *error);

/* The start of what a device or a program said, fit for a terminal. */
char *probe_excerpt(const char *text);

#endif
