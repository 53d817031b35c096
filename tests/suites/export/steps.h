/* The steps that the export tests share. All work on profd.db in the scratch folder. */
#ifndef TESTS_SUITES_EXPORT_STEPS_H
#define TESTS_SUITES_EXPORT_STEPS_H

#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define PROGRAMS PROFD_SOURCE_DIR "/tests/firmware/"
#define SHAPES WORDS("shapes.cpp", "shapes_elsewhere.cpp")

/* Runs a line that is split into words as a shell would, with nothing expanded. */
const char *run_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Adds to PATH a compiler that scripts/install-deps took from conda-forge, such as "gcc-14". */
void use_toolchain(const char *name);

/* Runs main() once with that input, and takes one snapshot. */
void record_run(struct board *board, const char *elf, uint32_t input);
/* The same, on a board of its own. */
void record_once(const char *elf);

/* Runs a Linux program that was linked with dump_at_exit.c, and records its RAM. */
void record_host(const char *program);

/* A build by hand, for tests where the name of the object matters. Returns `object`. */
const char *compile_object(const char *compiler, const char *source, const char *object,
                           const char *flags);
const char *mode_flags(const char *compiler, const char *mode);
const char *link_object(const char *compiler, const char *object);

/* The text form of a raw profile, by the llvm-profdata of that clang. */
const char *profile_text(unsigned clang, const char *profraw);

const char *export_lcov(void);
/* The count of the one line of a source in tests/firmware/ that holds `code`. */
uint64_t line_count(const char *lcov, const char *source, const char *code);
/* Asserts the count of each line that ends in a comment with a number, times `runs`. */
void assert_commented_counts(const char *lcov, const char *source, unsigned runs);

/* The one regular file of that name below a folder. */
const char *find_file(const char *folder, const char *name);

#endif
