#include "daemon/export/events.h"

#include "daemon/times.h"

const struct export_option clock_option = {
    "clock", "RATE", "The rate of the board's clock, where it cannot be measured"};
const struct export_option ticks_option = {"ticks", NULL,
                                           "Give times in ticks of the board's clock"};

struct profile *export_profile(const struct export_job *job, GError **error)
{
    struct profile_options options = {.in_ticks = export_option(job, &ticks_option) != NULL};
    if (!frequency_parse_option("--clock", export_option(job, &clock_option),
                                &options.ticks_per_second, error))
        return NULL;
    return profile_new(job->subject, &options, error);
}
