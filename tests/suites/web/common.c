#include "tests/suites/web/common.h"

#include "tests/support/recipes.h"

void record_rounds(const char *elf, uint32_t rounds, const char *store)
{
    struct board *board = rounds_start(elf, rounds);
    run_ok(WORDS(PROFD, "--probe", "stlink", "--elf", elf, "--count", "1", "--store", store));
    board_stop(board);
}

static const char *find_match(const char *path, const char *pattern)
{
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, NULL))
        return NULL;
    g_auto(GStrv) parts = g_regex_split_simple(pattern, contents, 0, 0);
    return g_strv_length(parts) > 1 ? text("%s", parts[1]) : NULL;
}

const char *await_match(const char *path, const char *pattern)
{
    AWAIT(find_match(path, pattern));
    return find_match(path, pattern);
}

const char *server_address(struct process *process)
{
    process_await(process, "serving ");
    return await_match(text("/proc/%d/fd/2", process_id(process)),
                       "serving http://(127.0.0.1:\\d+)/\n");
}

struct server server_start(const char *const *options)
{
    g_autofree const char **words = join_words(WORDS(PROFD, "serve", "--listen", "0"), options);
    struct process *process = process_start_without_probe(words);
    return (struct server){process, server_address(process)};
}

void server_stop(struct server server)
{
    struct outcome outcome = process_finish(server.process, SIGTERM);
    cr_assert_eq(outcome.status, 0, "the server ended with %d:\n%s", outcome.status, outcome.err);
}

struct response fetch(const char *address, const char *path, const char *const *options)
{
    g_autofree const char **words =
        join_words(WORDS("curl", "-q", "-sS", "--noproxy", "*", "--path-as-is", "--globoff", "-w",
                         "%{stderr}%{http_code}", text("http://%s%s", address, path)),
                   options);
    struct outcome outcome = run(words);
    cr_assert_eq(outcome.status, 0, "%s: %s", path, outcome.err);
    return (struct response){(int)g_ascii_strtoll(outcome.err, NULL, 10), outcome.out};
}

const char *fetch_ok(const char *address, const char *path)
{
    struct response response = fetch(address, path, NULL);
    cr_assert_eq(response.status, 200, "%s: %d %s", path, response.status, response.body);
    return response.body;
}

const char *const *recipe_words_with(const char *title, unsigned block, const char *usual,
                                     const char *ours)
{
    g_autoptr(GString) script = g_string_new(recipe_text(title, block));
    cr_assert_gt(g_string_replace(script, usual, ours, 0), 0, "the recipe has no '%s'", usual);
    return script_words(text("%s", script->str));
}
