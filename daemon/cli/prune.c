#include "daemon/store/prune.h"
#include "daemon/cli/commands.h"
#include "daemon/progress.h"
#include "daemon/sizes.h"
#include "daemon/store/point.h"

#include <inttypes.h>

static bool prune(struct store *store, const char *before, int64_t limit, GError **error)
{
    g_autoptr(Progress) progress = progress_start("pruning");
    int64_t snapshot = 0, removed = 0, old_size = 0, size = 0;
    if (!store_size(store, &old_size, error) ||
        (before && !(point_resolve(store, before, &snapshot, error) &&
                     store_prune(store, snapshot, &removed, error))) ||
        (limit && !store_prune_to_size(store, limit, &removed, error)) ||
        !store_size(store, &size, error))
        return false;
    g_autofree char *was = g_format_size_full((uint64_t)old_size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *is = g_format_size_full((uint64_t)size, G_FORMAT_SIZE_IEC_UNITS);
    g_print("removed %" PRId64 " snapshots; the store went from %s to %s\n", removed, was, is);
    return !limit || size <= limit || fail(error, STORE_TOO_FULL);
}

static bool run(struct invocation *invocation, GError **error)
{
    g_autofree char *before = NULL, *max_size = NULL;
    const GOptionEntry entries[] = {
        {"before", 0, 0, G_OPTION_ARG_FILENAME, &before,
         "Thin what is older than this (default: 1d)", "POINT"},
        {"max-size", 0, 0, G_OPTION_ARG_STRING, &max_size,
         "Thin from the oldest on until the store fits", "SIZE"},
        G_OPTION_ENTRY_NULL,
    };
    int64_t limit = 0;
    if (!command_parse(invocation, entries, error) ||
        !size_parse_option("--max-size", max_size, &limit, error))
        return false;
    g_autoptr(Store) store = store_open(invocation->store_path, STORE_READ, error);
    return store && prune(store, before || limit ? before : "1d", limit, error);
}

const struct command prune_command = {
    .name = "prune",
    .operands = "",
    .summary = "Thin old history, and keep totals and marks exact",
    .run = run,
};
