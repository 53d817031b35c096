#include "tests/suites/daily/common.h"

struct board *board_ready(const char *elf)
{
    return rounds_start(elf, 0);
}

void record_round(const char *store, const char *elf, uint32_t input)
{
    struct board *board = board_ready(elf);
    struct process *recorder =
        recording_start(WORDS("--probe", "stlink", "--elf", elf, "--store", store));
    run_ok(WORDS((PROFD), "mark", "start", "--store", store));
    rounds_run(board, input);
    run_ok(WORDS((PROFD), "mark", "end", "--store", store));
    recording_stop(recorder);
    board_stop(board);
}

json_t *function_in(const json_t *value, const char *name, const char *file)
{
    size_t index;
    json_t *row;
    json_array_foreach (field(value, "functions"), index, row)
        if (g_str_equal(string(row, "name"), name) &&
            (!file || g_str_has_suffix(string(row, "file"), file)))
            return row;
    return NULL;
}

json_t *field(const json_t *value, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    json_t *found = json_object_get(value, keys[0]);
    for (char **key = keys + 1; *key; key++)
        found = json_object_get(found, *key);
    cr_assert(found, "no %s in %s", path, value ? json_dumps(value, 0) : "a missing row");
    return found;
}

int64_t number(const json_t *value, const char *path)
{
    cr_assert(json_is_integer(field(value, path)), "%s of %s", path, json_dumps(value, 0));
    return json_integer_value(field(value, path));
}

const char *string(const json_t *value, const char *path)
{
    cr_assert(json_is_string(field(value, path)), "%s of %s", path, json_dumps(value, 0));
    return json_string_value(field(value, path));
}
