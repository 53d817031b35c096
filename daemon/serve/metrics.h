/* The boards' figures in Prometheus's text format. docs/web.md lists them. */
#ifndef DAEMON_SERVE_METRICS_H
#define DAEMON_SERVE_METRICS_H

#include "daemon/serve/farm.h"

#define METRICS_MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"

/*
 * Functions whose labels match the glob `functions`, which may be NULL, get series of their own. A
 * store that cannot be read is reported as such, and does not hide the others.
 */
GBytes *metrics_text(const struct farm *farm, const char *functions);

#endif
