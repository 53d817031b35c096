/* What an `openocd` SPEC and the probe options ask for. */
#ifndef PROBE_OPENOCD_PLAN_H
#define PROBE_OPENOCD_PLAN_H

#include "probe/kind.h"

struct openocd_plan {
    /* Either an OpenOCD to join, */
    char *host;
    uint16_t port;
    /* or the configuration of one to start. */
    char **commands;
    bool users_files;

    unsigned clock_khz; /* 0 if unknown */
};

/* Blocks, to look for the probe on USB. Clear the plan whether or not this succeeds. */
bool openocd_plan_make(struct openocd_plan *plan, const char *argument,
                       const struct probe_options *options, GError **error);
void openocd_plan_clear(struct openocd_plan *plan);

#endif
