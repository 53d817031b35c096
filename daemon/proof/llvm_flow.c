/* What the nesting of clang's regions tells about the paths through a function. */
#include "daemon/proof/llvm_mapping.h"

#define USUAL_REGIONS 64

/* A region's place in file 0: for one in a macro, that of the outermost expansion. */
struct place {
    source_position start, end;
    uint32_t region;
};

struct analysis {
    struct flow *flow;
    const struct mapping_region *regions;
    uint32_t region_count;
    struct place *places;   /* by start */
    uint32_t *stages;       /* of each region */
    uint32_t *counts;       /* of each region; for a branch, its true count */
    bool *starts_condition; /* of each region */
    source_position *reaches;
};

static int compare_places(const void *a, const void *b)
{
    const struct place *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->region > right->region) - (left->region < right->region);
}

static void find_places(struct analysis *analysis, uint32_t file_count)
{
    /* clang numbers a file after the one that expands it. Any other could be anywhere. */
    g_autofree struct place *files = g_new(struct place, file_count);
    for (uint32_t i = 0; i < file_count; i++)
        files[i] = (struct place){0, UINT64_MAX, 0};
    bool sorted = true;
    for (uint32_t i = 0; i < analysis->region_count; i++) {
        const struct mapping_region *region = &analysis->regions[i];
        struct place place =
            region->file ? files[region->file] : (struct place){region->start, region->end, 0};
        if (region->kind == MAPPING_EXPANSION)
            files[region->expanded_file] = place;
        place.region = i;
        analysis->places[i] = place;
        sorted &= i == 0 || analysis->places[i - 1].start <= place.start;
    }
    if (!sorted)
        qsort(analysis->places, analysis->region_count, sizeof(struct place), compare_places);
}

static bool is_counter(const struct flow *flow, struct mapping_value value)
{
    return value.minus == FLOW_ZERO && value.plus != FLOW_ZERO && value.plus <= flow->counter_count;
}

/* For each node, the end of the last code that adds to one of its counters, but for the entry's. */
static source_position *find_reaches(const struct analysis *analysis)
{
    const struct flow *flow = analysis->flow;
    const struct flow_step *steps = (const struct flow_step *)flow->steps->data;
    uint32_t node_count = flow_node_count(flow), first_step = FLOW_COUNTER(flow->counter_count);
    source_position *reaches = g_new0(source_position, node_count);
    g_autofree uint32_t *first_use = g_new(uint32_t, node_count);
    memset(first_use, 0xff, node_count * sizeof *first_use);
    for (uint32_t i = analysis->region_count; i--;) {
        const struct mapping_value *values = analysis->regions[analysis->places[i].region].values;
        for (unsigned side = 0; side < 2; side++) {
            first_use[values[side].plus] = first_use[values[side].minus] = i;
            if (is_counter(flow, values[side]))
                reaches[values[side].plus] =
                    MAX(reaches[values[side].plus], analysis->places[i].end);
        }
    }
    for (uint32_t node = node_count; node-- > first_step;) {
        const struct flow_step *step = &steps[node - first_step];
        first_use[step->left] = MIN(first_use[step->left], first_use[node]);
        first_use[step->right] = MIN(first_use[step->right], first_use[node]);
    }
    /* The body of a do loop has no counter to itself, but is the first to use one. */
    for (uint32_t node = FLOW_COUNTER(1); node < first_step; node++)
        if (first_use[node] != UINT32_MAX)
            reaches[node] = MAX(reaches[node], analysis->places[first_use[node]].end);
    reaches[FLOW_COUNTER(0)] = 0;
    for (uint32_t node = first_step; node < node_count; node++)
        reaches[node] =
            MAX(reaches[steps[node - first_step].left], reaches[steps[node - first_step].right]);
    return reaches;
}

/* Control only goes back to a region whose count includes a counter of the code that it leaves. */
static void find_stages(struct analysis *analysis)
{
    struct flow *flow = analysis->flow;
    const source_position *reaches = analysis->reaches;
    g_autofree bool *placed = g_new0(bool, flow->counter_count);
    source_position stage_end = 0;
    uint32_t stage = 0;
    for (uint32_t i = 0; i < analysis->region_count; i++) {
        const struct place *place = &analysis->places[i];
        const struct mapping_region *region = &analysis->regions[place->region];
        stage += place->start >= stage_end;
        stage_end = MAX(stage_end, region->file ? place->end : place->start + 1);
        for (unsigned side = 0; side < 2; side++)
            stage_end = MAX(stage_end, MAX(reaches[region->values[side].plus],
                                           reaches[region->values[side].minus]));
        analysis->stages[place->region] = stage;
        uint32_t counter = region->values[0].plus - 1;
        if (region->kind == MAPPING_CODE && is_counter(flow, region->values[0]) &&
            !placed[counter]) {
            placed[counter] = true;
            /* The right side of && may be the condition of a do loop, which goes back. */
            flow->counter_stages[counter] = analysis->starts_condition[place->region] ? 0 : stage;
        }
    }
}

static uint32_t add_count(struct analysis *analysis, uint32_t region, unsigned side)
{
    struct mapping_value value = analysis->regions[region].values[side];
    return flow_add_count(analysis->flow,
                          (struct flow_count){
                              .plus = value.plus,
                              .minus = value.minus,
                              .stage = analysis->stages[region],
                              .regions = analysis->regions[region].kind == MAPPING_CODE,
                              .shown = true,
                          });
}

/* For each region, the innermost code region before it that it starts in; or itself. */
static uint32_t *find_enclosing(const struct analysis *analysis)
{
    uint32_t *enclosing = g_new(uint32_t, analysis->region_count);
    g_autofree uint32_t *open = g_new(uint32_t, analysis->region_count);
    uint32_t depth = 0;
    for (uint32_t i = 0; i < analysis->region_count; i++) {
        const struct mapping_region *region = &analysis->regions[i];
        while (depth && (analysis->regions[open[depth - 1]].file != region->file ||
                         analysis->regions[open[depth - 1]].end <= region->start))
            depth--;
        enclosing[i] = depth ? open[depth - 1] : i;
        if (region->kind == MAPPING_CODE)
            open[depth++] = i;
    }
    return enclosing;
}

static bool has_condition(const struct analysis *analysis, uint32_t region, uint32_t enclosing)
{
    return analysis->regions[region].kind == MAPPING_BRANCH && enclosing != region &&
           analysis->regions[enclosing].start == analysis->regions[region].start;
}

/* A label can lie anywhere in a region, so only conditions show that the code around them ran. */
static void add_counts(struct analysis *analysis, const uint32_t *enclosing)
{
    for (uint32_t i = 0; i < analysis->region_count; i++) {
        const struct mapping_region *region = &analysis->regions[i];
        if (region->kind == MAPPING_EXPANSION)
            continue;
        analysis->counts[i] = add_count(analysis, i, 0);
        if (analysis->flow->entry == FLOW_NO_COUNT)
            analysis->flow->entry = analysis->counts[i];
        if (region->kind == MAPPING_BRANCH)
            add_count(analysis, i, 1);
        uint32_t condition = enclosing[i];
        if (!has_condition(analysis, i, condition))
            continue;
        flow_imply(analysis->flow, analysis->counts[i], analysis->counts[condition], false);
        if (analysis->regions[condition].end == region->end)
            flow_imply(analysis->flow, analysis->counts[condition],
                       analysis->counts[enclosing[condition]], true);
    }
}

/* Whether code ends just before the position, so that no keyword lies between. */
static bool follows_code(const struct analysis *analysis, source_position position)
{
    for (uint32_t i = 0; i < analysis->region_count; i++)
        if (analysis->regions[i].kind == MAPPING_CODE && analysis->regions[i].file == 0 &&
            position - analysis->regions[i].end <= 1)
            return true;
    return false;
}

/*
 * The mapping does not mark loops. A body has a counter to itself and a gap before it. That of
 * `for (;;)` follows no code, and that of `while (1)` a constant condition which counts it too.
 */
static bool is_endless_body(const struct analysis *analysis, uint32_t index,
                            const uint32_t *enclosing)
{
    const struct mapping_region *body = &analysis->regions[index], *gap = body - 1, *head = gap - 1;
    if (head->kind != MAPPING_BRANCH)
        return !follows_code(analysis, gap->start);
    struct mapping_value condition = analysis->regions[enclosing[index - 2]].values[0];
    return head->values[1].plus == FLOW_ZERO && analysis->reaches[condition.plus] >= body->end;
}

static bool ends_in_loop(const struct analysis *analysis, const uint32_t *enclosing)
{
    const struct mapping_region *regions = analysis->regions;
    uint32_t body = 0;
    for (uint32_t i = 2; i < analysis->region_count && regions[i].file == 0; i++) {
        if (regions[i].kind != MAPPING_CODE || (body && regions[i].start < regions[body].end))
            continue;
        bool after_gap = regions[i - 1].kind == MAPPING_GAP &&
                         regions[i - 1].values[0].plus == regions[i].values[0].plus;
        body = after_gap && is_counter(analysis->flow, regions[i].values[0]) ? i : 0;
    }
    return body && is_endless_body(analysis, body, enclosing);
}

struct flow *flow_from_mapping(const struct mapping_record *record, uint32_t counter_count)
{
    g_autoptr(Flow) flow = flow_new(counter_count);
    g_autoptr(GArray) regions =
        g_array_sized_new(false, false, sizeof(struct mapping_region), USUAL_REGIONS);
    struct mapping mapping = {.regions = regions};
    if (counter_count == 0 || !mapping_parse(record, flow, &mapping) || regions->len == 0)
        return NULL;
    g_autofree struct place *places = g_new(struct place, regions->len);
    g_autofree uint32_t *stages = g_new0(uint32_t, regions->len);
    g_autofree uint32_t *counts = g_new0(uint32_t, regions->len);
    g_autofree bool *starts_condition = g_new0(bool, regions->len);
    struct analysis analysis = {
        flow,
        (const struct mapping_region *)regions->data,
        regions->len,
        places,
        stages,
        counts,
        starts_condition,
        NULL,
    };
    g_autofree uint32_t *enclosing = find_enclosing(&analysis);
    for (uint32_t i = 0; i < regions->len; i++)
        starts_condition[enclosing[i]] |= has_condition(&analysis, i, enclosing[i]);
    find_places(&analysis, mapping.file_count);
    g_autofree source_position *reaches = find_reaches(&analysis);
    analysis.reaches = reaches;
    find_stages(&analysis);
    add_counts(&analysis, enclosing);
    flow->entry_counted = true;
    flow->ends_in_loop = ends_in_loop(&analysis, enclosing);
    return flow_finish(flow) ? g_steal_pointer(&flow) : NULL;
}
