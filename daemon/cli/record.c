#include "daemon/capture/session.h"
#include "daemon/cli/commands.h"
#include "daemon/firmware/firmware.h"
#include "daemon/times.h"

#define MAX_ACCESS_PORT 255
#define NO_COUNT INT64_MIN

struct record_options {
    char *spec;
    char **elf_paths;
    char **openocd_config;
    char *every;
    char *duration;
    gint64 count;
    int access_port;
    int clock_khz;
    gboolean wait;
};

static void clear_options(struct record_options *options)
{
    g_free(options->spec);
    g_strfreev(options->elf_paths);
    g_strfreev(options->openocd_config);
    g_free(options->every);
    g_free(options->duration);
}

static bool check_options(const struct record_options *options, GError **error)
{
    if (!options->spec)
        return fail_usage(error, "name a probe, as in `profd --probe stlink`; `profd probes` "
                                 "lists them");
    if (options->count != NO_COUNT && options->count < 1)
        return fail_usage(error, "--count takes a number from 1");
    if (options->count != NO_COUNT && options->duration)
        return fail_usage(error, "give --count or --for, not both");
    if (options->access_port < 0 || options->access_port > MAX_ACCESS_PORT)
        return fail_usage(error, "--access-port takes a number from 0 to %d", MAX_ACCESS_PORT);
    if (options->clock_khz < 0)
        return fail_usage(error, "--clock takes a frequency in kHz");
    return true;
}

static bool check_elves(char **paths, GError **error)
{
    for (; paths && *paths; paths++) {
        g_autoptr(Firmware) firmware = firmware_load(*paths, error);
        if (!firmware)
            return false;
    }
    return true;
}

static bool record(const struct record_options *options, const char *store_path, GError **error)
{
    struct plan plan = {
        .probe = {.spec = options->spec,
                  .access_port = (unsigned)options->access_port,
                  .clock_khz = (unsigned)options->clock_khz,
                  .openocd_config = (const char *const *)options->openocd_config},
        .store_path = store_path,
        .elf_paths = (const char *const *)options->elf_paths,
        .interval_us = G_TIME_SPAN_SECOND,
        .count = MAX(options->count, 0),
        .wait = options->wait,
    };
    return check_options(options, error) &&
           duration_parse_option("--every", options->every, &plan.interval_us, error) &&
           duration_parse_option("--for", options->duration, &plan.duration_us, error) &&
           check_elves(options->elf_paths, error) && session_run(&plan, error);
}

static bool run(struct invocation *invocation, GError **error)
{
    struct record_options options = {.count = NO_COUNT};
    const GOptionEntry entries[] = {
        {"probe", 0, 0, G_OPTION_ARG_FILENAME, &options.spec,
         "How to reach the board; `profd probes` lists the choices", "SPEC"},
        {"elf", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.elf_paths,
         "The firmware; may be repeated, or left until the export", "FILE"},
        {"every", 0, 0, G_OPTION_ARG_STRING, &options.every,
         "The time between snapshots (default: 1s)", "DURATION"},
        {"count", 0, 0, G_OPTION_ARG_INT64, &options.count, "Stop after N snapshots", "N"},
        {"for", 0, 0, G_OPTION_ARG_STRING, &options.duration, "Stop after this long", "DURATION"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &options.wait,
         "Wait for a probe or firmware that is not there yet", NULL},
        {"access-port", 0, 0, G_OPTION_ARG_INT, &options.access_port,
         "The debug access port of the core (default: 0)", "N"},
        {"clock", 0, 0, G_OPTION_ARG_INT, &options.clock_khz, "The highest SWD clock", "KHZ"},
        {"openocd-config", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.openocd_config,
         "Your own configuration for --probe openocd; may be repeated", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    bool done = command_parse(invocation, entries, error) &&
                record(&options, invocation->store_path, error);
    clear_options(&options);
    return done;
}

const struct command record_command = {
    .name = "record",
    .operands = "--probe SPEC",
    .summary = "Attach to a running board and take snapshots until stopped",
    .run = run,
};
