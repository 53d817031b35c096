/* Runs the recipes of docs/recipes.md as they are written, so that the page cannot go stale. */
#ifndef TESTS_SUPPORT_RECIPES_H
#define TESTS_SUPPORT_RECIPES_H

#include "tests/support/process.h"

/* The text of a ```sh block, from 0, under the "## " heading that starts with `title`. */
const char *recipe_text(const char *title, unsigned block);

/*
 * Words for run() or process_start(), valid until the next call: bash runs that block and stops at
 * a failure. profd and virtual-board are on its PATH.
 */
const char *const *recipe_words(const char *title, unsigned block);
/* The same for any text. */
const char *const *script_words(const char *script);

/* Writes an executable bash script that a recipe calls. */
void write_script(const char *path, const char *body);

#endif
