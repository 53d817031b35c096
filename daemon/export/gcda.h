/* GCC's count files, as libgcov writes them. */
#ifndef DAEMON_EXPORT_GCDA_H
#define DAEMON_EXPORT_GCDA_H

#include "daemon/export/export.h"
#include "daemon/firmware/gcc.h"

/* The GBytes of one file for each of `objects`. Free with g_ptr_array_unref(). */
GPtrArray *gcda_build(const struct subject *subject, const GArray *objects, GError **error);

#endif
