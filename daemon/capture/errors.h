#ifndef DAEMON_CAPTURE_ERRORS_H
#define DAEMON_CAPTURE_ERRORS_H

#include <glib.h>

#define CAPTURE_ERROR g_quark_from_static_string("profd-capture")

enum capture_error {
    CAPTURE_ERROR_NOT_READY, /* the firmware may only be starting up, or asleep */
};

#endif
