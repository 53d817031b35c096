#ifndef DAEMON_CAPTURE_ERRORS_H
#define DAEMON_CAPTURE_ERRORS_H

#include <glib.h>

#define CAPTURE_ERROR g_quark_from_static_string("profd-capture")

enum capture_error {
    CAPTURE_ERROR_NOT_READY, /* the firmware may only be starting up, or asleep */
};

#define SLEEP_CURE                                                                                 \
    "if the core sleeps with its debug bus off, as some STM32s do in WFI, set DBG_SLEEP in "       \
    "DBGMCU_CR"

#endif
