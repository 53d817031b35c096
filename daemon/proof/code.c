#include "daemon/proof/code.h"

#include "daemon/bytes.h"
#include "daemon/firmware/functions.h"
#include "daemon/proof/inlined.h"
#include "daemon/proof/instruction.h"

#include <elf.h>

#define NONE UINT32_MAX

enum direction {
    TO_CALLEES,
    TO_CALLERS,
};

/* A direct call, or with no callee an instruction that waits. */
struct site {
    uint64_t address;
    uint32_t ends[2]; /* by direction: the callee and the caller */
    uint32_t next[2]; /* by direction: the next with the same caller, and with the same callee */
    bool in_loop;
};

struct node {
    uint32_t first[2]; /* by direction: of the sites in it, and of those that call it */
    unsigned facts;
    bool may_wait;
    bool held; /* a task's loop calls it */
};

struct graph {
    instruction_decoder decode;
    GArray *functions; /* of struct symbol */
    GArray
        *markers; /* of struct symbol, by address: $d where data starts, others where code does */
    unsigned next_marker;
    struct node *nodes; /* one for each function */
    GArray *sites;      /* of struct site, by rising address */
    uint32_t *queue;    /* scratch, of functions */
};

static struct site *site_at(const struct graph *graph, uint32_t index)
{
    return &g_array_index(graph->sites, struct site, index);
}

static int compare_markers(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static GArray *find_markers(const struct firmware *firmware)
{
    GArray *markers = g_array_new(false, false, sizeof(struct symbol));
    const GArray *symbols = firmware_symbols(firmware);
    for (unsigned i = 0; i < symbols->len; i++) {
        struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (symbol->name[0] == '$' && symbol->section && symbol->section->flags & SHF_EXECINSTR)
            g_array_append_vals(markers, symbol, 1);
    }
    g_array_sort(markers, compare_markers);
    return markers;
}

/* Addresses must rise from call to call. */
static void pass_markers(struct graph *graph, uint64_t address, bool *in_data)
{
    for (; graph->next_marker < graph->markers->len; graph->next_marker++) {
        const struct symbol *marker =
            &g_array_index(graph->markers, struct symbol, graph->next_marker);
        if (marker->address > address)
            return;
        if (marker->address == address)
            *in_data = marker->name[1] == 'd';
    }
}

static void add_site(struct graph *graph, uint64_t address, uint32_t caller, uint32_t callee)
{
    struct site site = {address, {callee, caller}, {NONE, NONE}, false};
    for (enum direction direction = TO_CALLEES; direction <= TO_CALLERS; direction++) {
        if (site.ends[!direction] == NONE)
            continue;
        uint32_t *first = &graph->nodes[site.ends[!direction]].first[direction];
        site.next[direction] = *first;
        *first = graph->sites->len;
    }
    g_array_append_val(graph->sites, site);
}

/* `outside_loops` is a stack of the function's sites that no jump has yet led back over. */
static void close_loop(struct graph *graph, GArray *outside_loops, uint64_t start)
{
    for (; outside_loops->len; g_array_set_size(outside_loops, outside_loops->len - 1)) {
        struct site *site =
            site_at(graph, g_array_index(outside_loops, uint32_t, outside_loops->len - 1));
        if (site->address < start)
            return;
        site->in_loop = true;
    }
}

static unsigned scan_function(struct graph *graph, uint32_t index)
{
    const struct symbol *all = (const struct symbol *)graph->functions->data;
    uint64_t start = all[index].address, size = all[index].size;
    if (index + 1 < graph->functions->len)
        size = MIN(size, all[index + 1].address - start);
    const uint8_t *code = section_bytes_at(all[index].section, start, size);
    if (!code || size == 0)
        return 0;
    g_autoptr(GArray) outside_loops = g_array_new(false, false, sizeof(uint32_t));
    bool returns = false;
    bool in_data = false;
    uint32_t word = 0;
    for (uint64_t at = 0, step; at + 2 <= size; at += step) {
        uint64_t address = start + at;
        uint32_t before = word;
        word = (uint32_t)(size - at >= 4 ? load_le(code + at, 4) : load_le(code + at, size - at));
        struct instruction instruction = graph->decode(word, before);
        pass_markers(graph, address, &in_data);
        step = in_data ? 2 : instruction.size;
        enum effect effect = in_data ? EFFECT_NONE : instruction.effect;
        if (effect == EFFECT_NONE)
            continue;
        uint64_t target = address + (uint64_t)instruction.distance;
        bool leaves = target - start >= size;
        returns |= effect == EFFECT_RETURN || (effect == EFFECT_JUMP && leaves);
        if (effect == EFFECT_JUMP && !leaves)
            close_loop(graph, outside_loops, target);
        const struct symbol *callee =
            effect == EFFECT_CALL || leaves ? function_at(graph->functions, target) : NULL;
        if (effect == EFFECT_WAIT || (callee && callee->address == target)) {
            g_array_append_val(outside_loops, graph->sites->len);
            add_site(graph, address, index, callee ? (uint32_t)(callee - all) : NONE);
        }
    }
    return CODE_FOUND | (returns ? 0 : CODE_ENDLESS);
}

/* Takes CODE_RECURSIVE from each function that no cycle leads to in that direction. */
static void peel(struct graph *graph, enum direction direction)
{
    g_autofree uint32_t *ways_in = g_new0(uint32_t, graph->functions->len);
    for (uint32_t i = 0; i < graph->sites->len; i++)
        if (site_at(graph, i)->ends[TO_CALLEES] != NONE)
            ways_in[site_at(graph, i)->ends[direction]]++;
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->functions->len; i++)
        if (ways_in[i] == 0)
            graph->queue[queued++] = i;
    for (uint32_t i = 0; i < queued; i++) {
        struct node *node = &graph->nodes[graph->queue[i]];
        node->facts &= ~(unsigned)CODE_RECURSIVE;
        for (uint32_t at = node->first[direction]; at != NONE;
             at = site_at(graph, at)->next[direction]) {
            uint32_t other = site_at(graph, at)->ends[direction];
            if (other != NONE && --ways_in[other] == 0)
                graph->queue[queued++] = other;
        }
    }
}

static void mark_once(struct graph *graph, uint32_t *queued, uint32_t function, bool *mark)
{
    if (!*mark)
        graph->queue[(*queued)++] = function;
    *mark = true;
}

/* Spreads `may_wait` from the queued functions to their callers. */
static void spread_waiting(struct graph *graph, uint32_t queued)
{
    for (uint32_t i = 0; i < queued; i++)
        for (uint32_t at = graph->nodes[graph->queue[i]].first[TO_CALLERS]; at != NONE;
             at = site_at(graph, at)->next[TO_CALLERS]) {
            uint32_t caller = site_at(graph, at)->ends[TO_CALLERS];
            mark_once(graph, &queued, caller, &graph->nodes[caller].may_wait);
        }
}

static void find_waiters(struct graph *graph)
{
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->sites->len; i++) {
        uint32_t caller = site_at(graph, i)->ends[TO_CALLERS];
        if (site_at(graph, i)->ends[TO_CALLEES] == NONE)
            mark_once(graph, &queued, caller, &graph->nodes[caller].may_wait);
    }
    spread_waiting(graph, queued);
}

/* A task is a function that cannot return, or that nothing calls directly. */
static bool is_in_task_loop(const struct graph *graph, const struct site *site)
{
    const struct node *caller = &graph->nodes[site->ends[TO_CALLERS]];
    return site->in_loop && (caller->facts & CODE_ENDLESS || caller->first[TO_CALLERS] == NONE);
}

static void hold_callee(struct graph *graph, uint32_t *queued, const struct site *site)
{
    uint32_t callee = site->ends[TO_CALLEES];
    if (callee != NONE)
        mark_once(graph, queued, callee, &graph->nodes[callee].held);
}

/* Sets CODE_WAITS, and returns the addresses at which a task may wait. */
static GArray *find_waits(struct graph *graph)
{
    find_waiters(graph);
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->sites->len; i++)
        if (is_in_task_loop(graph, site_at(graph, i)))
            hold_callee(graph, &queued, site_at(graph, i));
    for (uint32_t i = 0; i < queued; i++)
        for (uint32_t at = graph->nodes[graph->queue[i]].first[TO_CALLEES]; at != NONE;
             at = site_at(graph, at)->next[TO_CALLEES])
            hold_callee(graph, &queued, site_at(graph, at));
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    for (uint32_t i = 0; i < graph->sites->len; i++) {
        const struct site *site = site_at(graph, i);
        struct node *caller = &graph->nodes[site->ends[TO_CALLERS]];
        uint32_t callee = site->ends[TO_CALLEES];
        if ((caller->held || is_in_task_loop(graph, site)) &&
            (callee == NONE || graph->nodes[callee].may_wait)) {
            caller->facts |= CODE_WAITS;
            g_array_append_val(addresses, site->address);
        }
    }
    return addresses;
}

static bool graph_build(struct graph *graph, const struct firmware *firmware)
{
    unsigned machine = firmware_machine(firmware);
    if (machine != EM_ARM && (machine != EM_RISCV || firmware_pointer_size(firmware) != 4))
        return false;
    GArray *functions = functions_by_address(firmware);
    *graph = (struct graph){
        .decode = machine == EM_ARM ? decode_thumb : decode_riscv,
        .functions = functions,
        .markers = find_markers(firmware),
        .nodes = g_new(struct node, functions->len),
        .sites = g_array_new(false, false, sizeof(struct site)),
        .queue = g_new(uint32_t, functions->len),
    };
    for (uint32_t i = 0; i < functions->len; i++)
        graph->nodes[i] = (struct node){.first = {NONE, NONE}};
    for (uint32_t i = 0; i < functions->len; i++)
        graph->nodes[i].facts = scan_function(graph, i) | CODE_RECURSIVE;
    return true;
}

static void graph_clear(struct graph *graph)
{
    g_array_unref(graph->functions);
    g_array_unref(graph->markers);
    g_array_unref(graph->sites);
    g_free(graph->nodes);
    g_free(graph->queue);
}

static void add_facts(GHashTable *by_name, const char *name, unsigned facts)
{
    facts |= GPOINTER_TO_UINT(g_hash_table_lookup(by_name, name));
    g_hash_table_insert(by_name, g_strdup(name), GUINT_TO_POINTER(facts));
}

static int compare_addresses(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

struct call_map {
    const struct firmware *firmware;
    struct graph graph; /* all zero until needed */
    GArray *inlined;    /* of struct inlined_range; NULL until needed */
};

struct call_map *call_map_new(const struct firmware *firmware)
{
    struct call_map *map = g_new0(struct call_map, 1);
    map->firmware = firmware;
    return map;
}

void call_map_free(struct call_map *map)
{
    if (map->graph.functions)
        graph_clear(&map->graph);
    g_clear_pointer(&map->inlined, g_array_unref);
    g_free(map);
}

static bool read_graph(struct call_map *map)
{
    return map->graph.functions || graph_build(&map->graph, map->firmware);
}

GHashTable *call_map_facts(struct call_map *map)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!read_graph(map))
        return by_name;
    struct graph *graph = &map->graph;
    peel(graph, TO_CALLEES);
    peel(graph, TO_CALLERS);
    g_autoptr(GArray) waits = find_waits(graph);
    g_autoptr(GPtrArray) inlined = inlined_at(map->firmware, waits);
    for (uint32_t i = 0; i < graph->functions->len; i++)
        add_facts(by_name, g_array_index(graph->functions, struct symbol, i).name,
                  graph->nodes[i].facts);
    for (unsigned i = 0; i < inlined->len; i++)
        add_facts(by_name, inlined->pdata[i], CODE_WAITS);
    return by_name;
}

GHashTable *code_facts(const struct firmware *firmware)
{
    struct call_map *map = call_map_new(firmware);
    GHashTable *by_name = call_map_facts(map);
    call_map_free(map);
    return by_name;
}

/* Sets `may_wait` where calls lead to `name`, and returns the rising addresses on the way. */
static GArray *mark_ways_to(struct call_map *map, const char *name)
{
    struct graph *graph = &map->graph;
    const struct symbol *all = (const struct symbol *)graph->functions->data;
    GArray *places = g_array_new(false, false, sizeof(uint64_t));
    uint32_t queued = 0;
    for (uint32_t i = 0; i < graph->functions->len; i++) {
        graph->nodes[i].may_wait = false;
        if (g_str_equal(all[i].name, name))
            mark_once(graph, &queued, i, &graph->nodes[i].may_wait);
    }
    for (unsigned i = 0; i < map->inlined->len; i++) {
        const struct inlined_range *range = &g_array_index(map->inlined, struct inlined_range, i);
        if (!g_str_equal(range->name, name))
            continue;
        g_array_append_val(places, range->start);
        const struct symbol *host = function_at(graph->functions, range->start);
        if (host)
            mark_once(graph, &queued, (uint32_t)(host - all), &graph->nodes[host - all].may_wait);
    }
    spread_waiting(graph, queued);
    for (uint32_t i = 0; i < graph->sites->len; i++) {
        const struct site *site = site_at(graph, i);
        if (site->ends[TO_CALLEES] != NONE && graph->nodes[site->ends[TO_CALLEES]].may_wait)
            g_array_append_val(places, site->address);
    }
    g_array_sort(places, compare_addresses);
    return places;
}

GHashTable *code_holders(struct call_map *map, const char *name)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    if (!read_graph(map))
        return names;
    if (!map->inlined)
        map->inlined = inlined_ranges(map->firmware);
    g_autoptr(GArray) places = mark_ways_to(map, name);
    for (uint32_t i = 0; i < map->graph.functions->len; i++)
        if (map->graph.nodes[i].may_wait)
            g_hash_table_add(names,
                             (char *)g_array_index(map->graph.functions, struct symbol, i).name);
    for (unsigned i = 0; i < map->inlined->len; i++) {
        const struct inlined_range *range = &g_array_index(map->inlined, struct inlined_range, i);
        if (inlined_range_holds_any(range, places))
            g_hash_table_add(names, range->name);
    }
    return names;
}

GArray *code_callers(const struct firmware *firmware, const char *name)
{
    GArray *callers = g_array_new(false, false, sizeof(struct symbol));
    const struct symbol *wanted = firmware_find_symbol(firmware, name);
    struct graph graph;
    if (!wanted || !graph_build(&graph, firmware))
        return callers;
    const struct symbol *all = (const struct symbol *)graph.functions->data;
    for (uint32_t i = 0, last = NONE; i < graph.sites->len; i++) {
        uint32_t caller = site_at(&graph, i)->ends[TO_CALLERS],
                 callee = site_at(&graph, i)->ends[TO_CALLEES];
        if (callee == NONE || caller == last || strstr(all[caller].name, name) ||
            (all[callee].address != wanted->address && !strstr(all[callee].name, name)))
            continue;
        g_array_append_val(callers, all[caller]);
        last = caller;
    }
    graph_clear(&graph);
    return callers;
}
