/* What the agent's tests share. */
#ifndef TESTS_SUITES_AGENT_COMMON_H
#define TESTS_SUITES_AGENT_COMMON_H

#include "daemon/firmware/firmware.h"
#include "tests/support/board.h"
#include "tests/support/firmware.h"

#include <criterion/criterion.h>

struct firmware *load_elf(const char *path);
uint32_t address_of(const struct firmware *firmware, const char *symbol);

/* Takes `count` snapshots through the ST-Link into profd.db, and returns stderr. `elf` may be NULL.
 */
const char *record(const char *elf, unsigned count);

/* Exports profd.db. */
const char *lcov_of(const char *elf);

/* Of one run of known_counts.c. */
void assert_known_counts(const char *lcov);

#endif
