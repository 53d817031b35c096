#include "tests/support/recipes.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

#define BLOCK_START "\n```sh\n"

const char *recipe_text(const char *title, unsigned block)
{
    const char *page = read_file(PROFD_SOURCE_DIR "/docs/recipes.md", NULL);
    const char *at = strstr(page, text("\n## %s", title));
    cr_assert(at, "no recipe is called %s", title);
    const char *next_recipe = strstr(at + 1, "\n## ");
    for (unsigned i = 0; i <= block; i++) {
        at = strstr(at, BLOCK_START);
        cr_assert(at && (!next_recipe || at < next_recipe), "%s has no block %u", title, block);
        at += strlen(BLOCK_START);
    }
    return text("%.*s\n", (int)(strstr(at, "\n```") - at), at);
}

const char *const *script_words(const char *script)
{
    static const char *words[] = {"env", NULL, "bash", "-eo", "pipefail", "-c", NULL, NULL};
    words[1] =
        text("PATH=%s:%s/tests/board:%s", PROFD_BUILD_DIR, PROFD_BUILD_DIR, g_getenv("PATH"));
    words[6] = script;
    return words;
}

const char *const *recipe_words(const char *title, unsigned block)
{
    return script_words(recipe_text(title, block));
}

void write_script(const char *path, const char *body)
{
    write_file(path, text("#!/bin/bash\nset -e\n%s\n", body), -1);
    cr_assert_eq(chmod(path, 0755), 0);
}
