/* The options that `profd record` and `profd run` share. */
#ifndef DAEMON_CLI_PLAN_H
#define DAEMON_CLI_PLAN_H

#include "daemon/capture/schedule.h"
#include "daemon/cli/command.h"

/* The plan, and the strings that it points to. Start with it zeroed. */
struct plan_options {
    struct plan plan;
    char *spec;
    char **elf_paths;
    char **openocd_config;
    char *every;
    char *max_size;
    char *trace;
    char *trace_clock;
    char *swo;
    int access_port;
    int clock_khz;
    char *sample;
    gboolean wait;
    gboolean debug_in_sleep;
    gboolean ignore_faults;
};

void plan_options_clear(struct plan_options *options);
typedef struct plan_options PlanOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlanOptions, plan_options_clear)

/* As command_parse(), with `more` (may be NULL) beside the shared options. Fills the plan. */
bool plan_parse(struct invocation *invocation, const GOptionEntry *more,
                struct plan_options *options, GError **error);
/* The same with only the options that name the probe and the firmware. */
bool plan_parse_board(struct invocation *invocation, const GOptionEntry *more,
                      struct plan_options *options, GError **error);

#endif
