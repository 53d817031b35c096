/* The control socket. Each line of commands gets one line back: "ok ANSWER" or "error CAUSE". */
#ifndef TESTS_BOARD_CONTROL_H
#define TESTS_BOARD_CONTROL_H

#include "tests/board/commands.h"

#include <gio/gio.h>

/* Serves on the default main context until the result is released. */
GSocketService *control_serve(struct rig *rig, const char *path, GError **error);

#endif
