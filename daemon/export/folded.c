#include "daemon/export/events.h"

static bool write_folded(const struct export_job *job, GError **error)
{
    g_autoptr(Profile) profile = export_profile(job, error);
    if (!profile || !profile_check(profile, error))
        return false;
    profile_write_folded(profile, job->stream);
    return true;
}

const struct export_format folded_format = {
    .name = "folded",
    .summary = "Time for each stack, for flamegraph.pl and speedscope",
    .shape = EXPORT_TEXT,
    .options = (const struct export_option *const[]){&clock_option, &ticks_option, NULL},
    .write = write_folded,
};
