/* Tests a probe and its board by reading alone. */
#ifndef DAEMON_CAPTURE_DOCTOR_H
#define DAEMON_CAPTURE_DOCTOR_H

#include "daemon/capture/target.h"

enum doctor_result {
    DOCTOR_OK,
    DOCTOR_NOTE, /* worth knowing, and may be as it should */
    DOCTOR_SKIPPED,
    DOCTOR_FAILED,
};

struct doctor_check {
    const char *name;
    enum doctor_result result;
    char *detail;
};

/*
 * Opens the link, tests it and closes it; for the capture thread. Gives struct doctor_check, in the
 * order of the tests. Fails only for a bad SPEC: every other failure is a check's result.
 */
GArray *doctor_examine(struct link *link, const struct attach_options *options, GError **error);

#endif
