#include "daemon/firmware/inlines.h"

#include "daemon/firmware/functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MAX_DEPTH 256

struct search {
    const GArray *functions;
    GHashTable *hosts;
};

static void add_copy(const struct search *search, Dwarf_Die *copy)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(copy, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(copy);
    Dwarf_Addr base, start, end;
    if (!name || dwarf_ranges(copy, 0, &base, &start, &end) <= 0)
        return;
    const struct symbol *host = function_at(search->functions, start);
    GPtrArray *hosts = g_hash_table_lookup(search->hosts, name);
    if (host && !hosts)
        g_hash_table_insert(search->hosts, g_strdup(name), hosts = g_ptr_array_new());
    if (host)
        g_ptr_array_add(hosts, (void *)host);
}

/* Linkers leave the entries of discarded functions at address 0, where other code can lie. */
static bool is_discarded(Dwarf_Die *entry)
{
    Dwarf_Addr low;
    return dwarf_tag(entry) == DW_TAG_subprogram && dwarf_lowpc(entry, &low) == 0 && low == 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void search_below(const struct search *search, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    if (depth == MAX_DEPTH || is_discarded(parent) || dwarf_child(parent, &child) != 0)
        return;
    do {
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
            add_copy(search, &child);
        search_below(search, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

GHashTable *inlines_hosts(const struct firmware *firmware, const GArray *functions)
{
    struct search search = {functions, g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             (GDestroyNotify)g_ptr_array_unref)};
    Dwarf *dwarf = dwarf_begin_elf(firmware_libelf(firmware), DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
        search_below(&search, &root, 0);
    dwarf_end(dwarf);
    return search.hosts;
}
