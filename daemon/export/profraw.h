/* LLVM's raw profile, as compiler-rt writes it. */
#ifndef DAEMON_EXPORT_PROFRAW_H
#define DAEMON_EXPORT_PROFRAW_H

#include "daemon/export/export.h"
#include "daemon/firmware/llvm.h"

extern const struct export_option raw_version_option;

/* Applies the user's overrides, and fails if the version or kind is still open. */
struct llvm_profile *profraw_profile(const struct export_job *job, GError **error);

GBytes *profraw_build(const struct subject *subject, const struct llvm_profile *profile,
                      GError **error);

/* The option that llvm-profdata needs before the ELF's name to read it, or NULL. */
const char *profraw_correlation_option(const struct llvm_profile *profile);

#endif
