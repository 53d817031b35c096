#include "daemon/capture/spans.h"

#include "daemon/firmware/gcc.h"
#include "daemon/firmware/llvm.h"
#include "protocol/packing.h"

/* Larger spans would save few bytes, and take longer in profd_poll(). */
#define USUAL_SPAN 128u
/* Overlapping spans shift from one snapshot to the next, to take in the functions that they cut. */
#define PHASES 4u
/* For how many snapshots a span stays split. */
#define SPLIT_MEMORY 64u

struct word {
    bool joined;      /* to the word before it: they belong, or may belong, to one function */
    uint8_t restless; /* snapshots left for which it goes into small spans */
};

struct span_planner {
    struct layout layout;
    struct word *words;
    bool functions_known;
    unsigned phase;
};

static void join(struct span_planner *planner, uint64_t address, uint64_t size)
{
    uint32_t offset = 0;
    if (layout_locate(&planner->layout, address, size, &offset))
        for (uint64_t at = offset + 8; at < offset + size; at += 8)
            planner->words[at / 8].joined = true;
}

static bool join_llvm_functions(struct span_planner *planner, const struct firmware *elf)
{
    if (!layout_find(&planner->layout, PROFD_REGION_LLVM_COUNTERS))
        return true;
    g_autoptr(GError) ignored = NULL;
    g_autoptr(LlvmProfile) profile = llvm_profile_read(elf, 0, &ignored);
    for (unsigned i = 0; profile && i < profile->functions->len; i++) {
        const struct llvm_function *function =
            &g_array_index(profile->functions, struct llvm_function, i);
        join(planner, function->counters, (uint64_t)function->counter_count * 8);
    }
    return profile && profile->functions->len > 0;
}

static bool join_gcc_functions(struct span_planner *planner, const struct firmware *elf)
{
    if (!layout_find(&planner->layout, PROFD_REGION_GCC_COUNTERS))
        return true;
    g_autoptr(GError) ignored = NULL;
    g_autoptr(GArray) objects = gcc_objects_read(elf, &ignored);
    for (unsigned i = 0; objects && i < objects->len; i++) {
        const GArray *functions = g_array_index(objects, struct gcc_object, i).functions;
        for (unsigned k = 0; k < functions->len; k++) {
            struct gcc_counters arcs =
                g_array_index(functions, struct gcc_function, k).counters[GCC_ARCS];
            join(planner, arcs.address, (uint64_t)arcs.count * 8);
        }
    }
    return objects && objects->len > 0;
}

struct span_planner *span_planner_new(const struct layout *layout, const struct firmware *elf)
{
    struct span_planner *planner = g_new(struct span_planner, 1);
    *planner =
        (struct span_planner){.layout = *layout, .words = g_new0(struct word, layout->size / 8)};
    planner->functions_known =
        elf && join_llvm_functions(planner, elf) && join_gcc_functions(planner, elf);
    for (unsigned i = 0; !planner->functions_known && i < layout->count; i++)
        if (region_behaviour(layout->regions[i].kind) == REGION_COUNTS)
            join(planner, layout->regions[i].address, layout->regions[i].size);
    return planner;
}

void span_planner_free(struct span_planner *planner)
{
    g_free(planner->words);
    g_free(planner);
}

static void add(GArray *cuts, uint32_t first, uint32_t end)
{
    struct cut cut = {first, end - first};
    g_array_append_val(cuts, cut);
}

/* Where the joined words from `first` on end. */
static uint32_t joined_end(const struct span_planner *planner, uint32_t first, uint32_t end)
{
    do
        first++;
    while (first < end && planner->words[first].joined);
    return first;
}

/* A function that no span can hold is read twice, so that each of its counts is bracketed. */
static void cut_twice(uint32_t first, uint32_t end, uint32_t limit, GArray *cuts)
{
    for (unsigned pass = 0; pass < 2; pass++)
        for (uint32_t at = first; at < end; at += limit)
            add(cuts, at, MIN(at + limit, end));
}

/* Every function of up to `overlap` + 1 counters lies within one of these. */
static void cut_overlapping(const struct span_planner *planner, uint32_t first, uint32_t end,
                            uint32_t limit, GArray *cuts)
{
    uint32_t overlap = limit > PROFD_SPAN_MASKED ? limit / 8 : limit / 2;
    uint32_t length = limit - (limit - overlap) / PHASES * planner->phase;
    for (; first + length < end; length = limit) {
        add(cuts, first, first + length);
        first += length - overlap;
    }
    add(cuts, first, end);
}

/* Puts neighbours together up to `merge_limit`, and cuts only what is longer than `limit`. */
static void cut_range(const struct span_planner *planner, struct cut range, uint32_t merge_limit,
                      uint32_t limit, GArray *cuts)
{
    uint32_t end = range.first + range.count;
    for (uint32_t first = range.first, next = 0; first < end; first = next) {
        next = joined_end(planner, first, end);
        while (next - first < merge_limit && next < end &&
               joined_end(planner, next, end) - first <= merge_limit)
            next = joined_end(planner, next, end);
        if (next - first <= limit)
            add(cuts, first, next);
        else if (planner->functions_known)
            cut_twice(first, next, limit, cuts);
        else
            cut_overlapping(planner, first, next, limit, cuts);
    }
}

static void cut_small(const struct span_planner *planner, struct cut cut, GArray *cuts)
{
    cut_range(planner, cut, PROFD_SPAN_MASKED,
              planner->functions_known ? PROFD_SPAN_LIMIT : PROFD_SPAN_MASKED, cuts);
}

GArray *span_planner_next(struct span_planner *planner)
{
    planner->phase = (planner->phase + 1) % PHASES;
    g_autoptr(GArray) usual = g_array_new(false, false, sizeof(struct cut));
    for (unsigned i = 0; i < planner->layout.count; i++) {
        const struct region *region = &planner->layout.regions[i];
        cut_range(planner, (struct cut){region->offset / 8, (region->size + 7) / 8}, USUAL_SPAN,
                  PROFD_SPAN_LIMIT, usual);
    }

    GArray *cuts = g_array_new(false, false, sizeof(struct cut));
    for (unsigned i = 0; i < usual->len; i++) {
        struct cut cut = g_array_index(usual, struct cut, i);
        if (planner->words[cut.first + cut.count / 2].restless)
            cut_small(planner, cut, cuts);
        else
            g_array_append_val(cuts, cut);
    }
    for (uint32_t i = 0; i < planner->layout.size / 8; i++)
        if (planner->words[i].restless)
            planner->words[i].restless--;
    return cuts;
}

bool span_planner_split(struct span_planner *planner, struct cut cut, bool fits, GArray *cuts)
{
    uint32_t end = cut.first + cut.count;
    if (cut.count <= PROFD_SPAN_MASKED)
        return false;
    if (planner->functions_known && joined_end(planner, cut.first, end) == end) {
        if (!fits)
            cut_twice(cut.first, end, PROFD_SPAN_MASKED, cuts);
        return !fits;
    }
    for (uint32_t i = cut.first; i < end; i++)
        planner->words[i].restless = SPLIT_MEMORY;
    cut_small(planner, cut, cuts);
    return true;
}
