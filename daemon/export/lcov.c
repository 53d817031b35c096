/* lcov's tracefile, through the llvm-cov or gcov that matches the firmware's compiler. */
#include "daemon/export/lcov.h"

#include "daemon/export/profraw.h"
#include "daemon/firmware/gcc.h"

static bool write_lcov(const struct export_job *job, GError **error)
{
    const struct firmware *firmware = job->subject->firmware;
    g_autoptr(GArray) objects = gcc_objects_read(firmware, error);
    if (!objects)
        return false;
    bool by_clang = llvm_instrumented(firmware), by_gcc = objects->len > 0;
    if (!by_clang && !by_gcc)
        return fail(error,
                    "%s has no coverage counters; build it with `profd flags coverage`, and give "
                    "the ELF as it was before stripping",
                    firmware_name(firmware));
    return (!by_clang || lcov_write_llvm(job, error)) &&
           (!by_gcc || lcov_write_gcc(job, objects, error));
}

const struct export_format lcov_format = {
    .name = "lcov",
    .summary = "Line, function and branch coverage, for genhtml, editors and CI services",
    .options = (const struct export_option *const[]){&raw_version_option, &llvm_cov_option,
                                                     &llvm_profdata_option, &gcov_option, NULL},
    .write = write_lcov,
};
