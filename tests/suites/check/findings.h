#ifndef TESTS_SUITES_CHECK_FINDINGS_H
#define TESTS_SUITES_CHECK_FINDINGS_H

#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

#define KNOWN .sources = WORDS("known_counts.c")

/* Asserts exit status 1, and that the gravest finding is this one and holds `cure`. */
void assert_fault(const char *elf, const char *severity, const char *code, const char *cure);

/* Asserts exit status 0, and returns the codes of the notes with a space after each. */
const char *notes_of(const char *elf);

#endif
