/* The two halves of `export lcov`. Each appends to the job's stream. */
#ifndef DAEMON_EXPORT_LCOV_H
#define DAEMON_EXPORT_LCOV_H

#include "daemon/export/export.h"

extern const struct export_option llvm_cov_option;
extern const struct export_option llvm_profdata_option;
extern const struct export_option gcov_option;

bool lcov_write_llvm(const struct export_job *job, GError **error);

/* `objects` is what gcc_objects_read() gave. */
bool lcov_write_gcc(const struct export_job *job, const GArray *objects, GError **error);

#endif
