/* Firmware images: programming them, and finding places in them. */
#ifndef TESTS_BOARD_TARGET_IMAGE_H
#define TESTS_BOARD_TARGET_IMAGE_H

#include "tests/board/target/target.h"

/* Programs the ELF's segments that lie in flash, learns its symbols, and resets the target. */
bool image_flash(struct target *target, const char *path, bool erase_first, GError **error);

/* `place` is a number, a symbol or symbol+number. */
bool image_find(const struct target *target, const char *place, uint32_t *address, GError **error);

#endif
