/* Finds the counters of firmware that has no agent to publish them. */
#include "daemon/firmware/gcc.h"
#include "daemon/firmware/llvm.h"

static bool add_llvm_regions(const struct firmware *firmware, struct layout *layout, GError **error)
{
    if (!llvm_instrumented(firmware))
        return true;
    g_autoptr(LlvmProfile) profile = llvm_profile_read(firmware, 0, error);
    if (!profile)
        return false;
    enum profd_region_kind kind =
        profile->counter_size == 1 ? PROFD_REGION_LLVM_FLAGS : PROFD_REGION_LLVM_COUNTERS;
    return layout_add(layout, kind, profile->counters.address, profile->counters.size, error) &&
           layout_add(layout, PROFD_REGION_LLVM_BITMAP, profile->bitmap.address,
                      profile->bitmap.size, error);
}

struct run {
    uint64_t start, end;
};

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static GArray *list_runs(const GArray *objects)
{
    GArray *runs = g_array_new(false, false, sizeof(struct run));
    for (unsigned i = 0; i < objects->len; i++) {
        const GArray *functions = g_array_index(objects, struct gcc_object, i).functions;
        for (unsigned j = 0; j < functions->len * GCC_COUNTER_KINDS; j++) {
            const struct gcc_counters *counters =
                &g_array_index(functions, struct gcc_function, j / GCC_COUNTER_KINDS)
                     .counters[j % GCC_COUNTER_KINDS];
            struct run run = {counters->address, counters->address + 8 * (uint64_t)counters->count};
            if (counters->count > 0)
                g_array_append_val(runs, run);
        }
    }
    g_array_sort(runs, compare_runs);
    return runs;
}

/* Joins runs that are at most `gap` bytes apart, if their counters stay aligned to each other. */
static void join_runs(GArray *runs, uint64_t gap)
{
    struct run *all = (struct run *)runs->data;
    unsigned count = 0;
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *last = count > 0 ? &all[count - 1] : NULL;
        if (last && all[i].start <= last->end + gap && (all[i].start - last->start) % 8 == 0)
            last->end = MAX(last->end, all[i].end);
        else
            all[count++] = all[i];
    }
    g_array_set_size(runs, count);
}

/* GCC's counters lie among the variables in .bss. Gaps are read only to keep within the limit. */
static bool add_gcc_regions(const struct firmware *firmware, struct layout *layout, GError **error)
{
    g_autoptr(GArray) objects = gcc_objects_read(firmware, error);
    if (!objects)
        return false;
    g_autoptr(GArray) runs = list_runs(objects);
    join_runs(runs, 0);
    for (uint64_t gap = 8; runs->len > LAYOUT_MAX_REGIONS - layout->count && gap < LAYOUT_MAX_SIZE;
         gap *= 2)
        join_runs(runs, gap);
    for (unsigned i = 0; i < runs->len; i++) {
        const struct run *run = &g_array_index(runs, struct run, i);
        if (!layout_add(layout, PROFD_REGION_GCC_COUNTERS, run->start, run->end - run->start,
                        error))
            return false;
    }
    return true;
}

bool firmware_layout(const struct firmware *firmware, struct layout *layout, GError **error)
{
    *layout = (struct layout){0};
    return add_llvm_regions(firmware, layout, error) && add_gcc_regions(firmware, layout, error);
}
