/* Runs firmware on the processors that the virtual board lacks. */
#ifndef TESTS_SUPPORT_QEMU_H
#define TESTS_SUPPORT_QEMU_H

#include "tests/support/firmware.h"

#include <stdint.h>

/*
 * Starts with junk in RAM, and leaves the RAM of the resting firmware in the file "ram". Returns
 * its address.
 */
uint32_t qemu_run_to_rest(const char *path, enum recipe_cpu cpu);

#endif
