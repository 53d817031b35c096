/* clang's half of `export lcov`: llvm-cov writes the tracefile itself. */
#include "daemon/export/lcov.h"
#include "daemon/export/profraw.h"
#include "daemon/export/tool.h"

const struct export_option llvm_cov_option = {"llvm-cov", "PROGRAM",
                                              "The llvm-cov to run (default: by version)"};
const struct export_option llvm_profdata_option = {
    "llvm-profdata", "PROGRAM", "The llvm-profdata to run (default: by version)"};

/* The compiler's own release is best, but any with the same raw version reads its files. */
static char *find_llvm_tool(const struct export_job *job, const struct export_option *tool,
                            const struct llvm_profile *profile, GError **error)
{
    if (export_option(job, tool))
        return g_strdup(export_option(job, tool));
    unsigned best = llvm_version_of_clang(profile->clang) == profile->version ? profile->clang : 0;
    char *path = best ? tool_find(tool->name, best) : NULL;
    for (unsigned major = LLVM_NEWEST_CLANG; !path && major >= LLVM_OLDEST_CLANG; major--) {
        if (major == best || llvm_version_of_clang(major) != profile->version)
            continue;
        path = tool_find(tool->name, major);
        best = best ? best : major;
    }
    if (!path)
        fail(error,
             "no %s on PATH matches the firmware's compiler; install the package llvm-%u, or give "
             "--%s PROGRAM",
             tool->name, best, tool->name);
    return path;
}

static bool check_mapping(const struct firmware *firmware, const struct llvm_profile *profile,
                          GError **error)
{
    if (!firmware_section(firmware, "__llvm_covmap") ||
        !firmware_section(firmware, "__llvm_covfun"))
        return fail(error,
                    "%s has counters but no coverage mapping; build it with `profd flags "
                    "coverage`, and let the linker keep __llvm_covmap and __llvm_covfun",
                    firmware_name(firmware));
    if (profile->correlation == LLVM_CORRELATION_DEBUG_INFO)
        return fail(error,
                    "llvm-cov cannot read %s, since debug-info correlation leaves out the function "
                    "names; build it without, or with binary correlation",
                    firmware_name(firmware));
    return true;
}

static bool run_llvm_tools(const struct export_job *job, const struct llvm_profile *profile,
                           const char *profdata, const char *cov, GError **error)
{
    g_autoptr(GBytes) counts = profraw_build(job->subject, profile, error);
    g_autoptr(Workspace) workspace = counts ? workspace_new(error) : NULL;
    if (!workspace)
        return false;
    /* The ELF comes first, or llvm-cov warns that the profile is older. */
    g_autofree char *elf =
        workspace_add(workspace, "firmware.elf", firmware_elf(job->subject->firmware), error);
    g_autofree char *raw = elf ? workspace_add(workspace, "counts.profraw", counts, error) : NULL;
    g_autofree char *merged = g_build_filename(workspace, "counts.profdata", NULL);
    const char *merge[] = {
        profdata, "merge", raw, "-o", merged, profraw_correlation_option(profile), elf, NULL};
    const char *report[] = {cov, "export", "--format=lcov", "--instr-profile", merged, elf, NULL};
    return raw && tool_run(merge, NULL, error) && tool_run(report, job->stream, error);
}

bool lcov_write_llvm(const struct export_job *job, GError **error)
{
    const struct firmware *firmware = job->subject->firmware;
    g_autoptr(LlvmProfile) profile = profraw_profile(job, error);
    if (!profile || !check_mapping(firmware, profile, error))
        return false;
    g_autofree char *cov = find_llvm_tool(job, &llvm_cov_option, profile, error);
    g_autofree char *profdata =
        cov ? find_llvm_tool(job, &llvm_profdata_option, profile, error) : NULL;
    return profdata && run_llvm_tools(job, profile, profdata, cov, error);
}
