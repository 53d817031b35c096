#ifndef TESTS_SUPPORT_PPROF_H
#define TESTS_SUPPORT_PPROF_H

#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <glob.h>

static inline const char *pprof_tool(void)
{
    glob_t found;
    cr_assert_eq(glob("/usr/lib/go-*/pkg/tool/*/pprof", 0, NULL, &found), 0, "Go is missing");
    const char *path = text("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

#endif
