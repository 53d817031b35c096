#include "daemon/diff/pairs.h"

#include <math.h>

/* Past this many functions of one name, those that do not pair in order stay unpaired. */
#define MAX_NAMESAKES 1024

struct entry {
    const struct table_row *row;
    bool listed; /* in the table */
    bool paired;
};

void comparison_free(struct comparison *comparison)
{
    g_array_unref(comparison->pairs);
    g_ptr_array_unref(comparison->idle);
    g_free(comparison);
}

static int compare_entries(const void *left, const void *right)
{
    const struct function_name *a = ((const struct entry *)left)->row->function;
    const struct function_name *b = ((const struct entry *)right)->row->function;
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : g_strcmp0(a->unit, b->unit);
}

static bool counts_any_call(const struct table *table)
{
    return table->profile || layout_find(&table->catalog->model->layout, PROFD_REGION_ARCS);
}

/* Every function of the build, since one that was not traced has not been removed. */
static GArray *list_entries(struct comparison *comparison, const struct table *table)
{
    const struct catalog *catalog = table->catalog;
    struct table_row *idle = g_new(struct table_row, catalog->functions->len + 1);
    g_ptr_array_add(comparison->idle, idle);
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    for (uint32_t i = 0, at = 0; i < catalog->functions->len; i++) {
        const struct function_name *function = catalog_function(catalog, i);
        bool listed = at < table->rows->len && table_row_at(table, at)->function == function;
        idle[i] = table_blank_row(function);
        idle[i].figures.calls = counts_any_call(table) ? 0 : CALLS_UNKNOWN;
        idle[i].figures.self = table->time_source != TIME_NOT_MEASURED ? 0 : TIME_UNKNOWN;
        struct entry entry = {listed ? table_row_at(table, at++) : &idle[i], listed, false};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

/* How many parts of two paths are alike, from their ends. */
static unsigned common_ending(const char *a, const char *b)
{
    unsigned parts = 0;
    size_t left = strlen(a), right = strlen(b);
    for (; left && right && a[left - 1] == b[right - 1]; left--, right--)
        parts += a[left - 1] == '/';
    bool whole_part = (!left || a[left - 1] == '/') && (!right || b[right - 1] == '/');
    return parts + whole_part;
}

/* 0 if they are different functions. */
static unsigned likeness(const struct function_name *a, const struct function_name *b)
{
    if (!a->unit && !b->unit)
        return UINT_MAX;
    bool same_unit = a->unit && b->unit && common_ending(a->unit, b->unit) > 0;
    if (!a->file || !b->file)
        return same_unit;
    unsigned parts = common_ending(a->file, b->file);
    return parts ? 2 * parts + same_unit : 0;
}

struct group {
    struct entry *entries;
    unsigned count;
};

struct candidate {
    unsigned likeness;
    struct entry *a, *b;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return (a->likeness < b->likeness) - (a->likeness > b->likeness);
}

static void add_pair(struct comparison *comparison, struct entry *a, struct entry *b)
{
    struct pair pair = {a ? a->row : NULL, b ? b->row : NULL};
    if ((a && a->listed) || (b && b->listed))
        g_array_append_val(comparison->pairs, pair);
}

static void pair_namesakes(struct comparison *comparison, struct group a, struct group b)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    bool many = MAX(a.count, b.count) > MAX_NAMESAKES;
    for (unsigned i = 0; i < a.count; i++) {
        for (unsigned k = many ? i : 0; k < (many ? MIN(i + 1, b.count) : b.count); k++) {
            struct candidate candidate = {
                likeness(a.entries[i].row->function, b.entries[k].row->function), &a.entries[i],
                &b.entries[k]};
            if (candidate.likeness)
                g_array_append_val(candidates, candidate);
        }
    }
    g_array_sort(candidates, compare_candidates);
    for (unsigned i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (candidate->a->paired || candidate->b->paired)
            continue;
        candidate->a->paired = candidate->b->paired = true;
        add_pair(comparison, candidate->a, candidate->b);
    }
    for (unsigned i = 0; i < a.count; i++)
        if (!a.entries[i].paired)
            add_pair(comparison, &a.entries[i], NULL);
    for (unsigned i = 0; i < b.count; i++)
        if (!b.entries[i].paired)
            add_pair(comparison, NULL, &b.entries[i]);
}

static const char *next_symbol(struct group rest)
{
    return rest.count ? rest.entries->row->function->symbol : NULL;
}

static struct group take_group(struct group *rest, const char *symbol)
{
    struct group group = {rest->entries, 0};
    for (; g_strcmp0(next_symbol(*rest), symbol) == 0; group.count++)
        *rest = (struct group){rest->entries + 1, rest->count - 1};
    return group;
}

static int compare_pairs(const void *left, const void *right)
{
    return strcmp(pair_function(left)->label, pair_function(right)->label);
}

struct comparison *comparison_new(const struct table *a, const struct table *b)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .a = a,
        .b = b,
        .pairs = g_array_new(false, false, sizeof(struct pair)),
        .times_agree = a->time_source == b->time_source && a->time_source != TIME_NOT_MEASURED,
        .idle = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(GArray) of_a = list_entries(comparison, a), of_b = list_entries(comparison, b);
    struct group rest_a = {(struct entry *)of_a->data, of_a->len};
    struct group rest_b = {(struct entry *)of_b->data, of_b->len};
    while (rest_a.count || rest_b.count) {
        const char *first = next_symbol(rest_a), *second = next_symbol(rest_b);
        const char *symbol = !first || (second && strcmp(second, first) < 0) ? second : first;
        pair_namesakes(comparison, take_group(&rest_a, symbol), take_group(&rest_b, symbol));
    }
    g_array_sort(comparison->pairs, compare_pairs);
    return comparison;
}

double compared_time(const struct table *table, const struct table_row *row)
{
    if (table->profile)
        return row->whole_calls ? (double)row->whole_time / (double)row->whole_calls : -1;
    return row->figures.self == TIME_UNKNOWN ? -1 : (double)row->figures.self;
}

double percent_rise(double before, double after)
{
    if (before == after)
        return 0;
    return before > 0 ? (after - before) * 100 / before : INFINITY;
}
