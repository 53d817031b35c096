#include "daemon/proof/inlined.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static bool any_within(const GArray *addresses, uint64_t start, uint64_t end)
{
    unsigned low = 0, high = addresses->len;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (g_array_index(addresses, uint64_t, middle) < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < addresses->len && g_array_index(addresses, uint64_t, low) < end;
}

/* With NULL for `addresses`, whether it has any code. */
static bool holds_any(Dwarf_Die *entry, const GArray *addresses)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (!addresses || any_within(addresses, start, end))
            return true;
    return false;
}

static const char *symbol_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    return mangled ? mangled : dwarf_diename(entry);
}

typedef void (*inlined_visitor)(Dwarf_Die *entry, const char *name, void *context);

static void visit_inlined(const struct firmware *firmware, const GArray *addresses,
                          inlined_visitor visit, void *context)
{
    Dwarf *dwarf = dwarf_begin_elf(firmware_libelf(firmware), DWARF_C_READ, NULL);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        if (entry.addr && holds_any(&entry, addresses))
            g_array_append_val(pending, entry);
    /* Damaged sibling links could lead to one entry again and again. */
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < pending->len; i++) {
        int status = dwarf_child(&g_array_index(pending, Dwarf_Die, i), &entry);
        for (; status == 0 && g_hash_table_add(seen, entry.addr);
             status = dwarf_siblingof(&entry, &entry)) {
            int tag = dwarf_tag(&entry);
            if (tag != DW_TAG_namespace && !holds_any(&entry, addresses))
                continue;
            g_array_append_val(pending, entry);
            if (tag == DW_TAG_inlined_subroutine && symbol_name(&entry))
                visit(&entry, symbol_name(&entry), context);
        }
    }
    dwarf_end(dwarf);
}

static void add_name(Dwarf_Die *entry, const char *name, void *names)
{
    (void)entry;
    g_ptr_array_add(names, g_strdup(name));
}

GPtrArray *inlined_at(const struct firmware *firmware, const GArray *addresses)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (addresses->len)
        visit_inlined(firmware, addresses, add_name, names);
    return names;
}

static void add_ranges(Dwarf_Die *entry, const char *name, void *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        struct inlined_range range = {g_strdup(name), start, end};
        g_array_append_val(ranges, range);
    }
}

static void clear_range(void *range)
{
    g_free(((struct inlined_range *)range)->name);
}

GArray *inlined_ranges(const struct firmware *firmware)
{
    GArray *ranges = g_array_new(false, false, sizeof(struct inlined_range));
    g_array_set_clear_func(ranges, clear_range);
    visit_inlined(firmware, NULL, add_ranges, ranges);
    return ranges;
}

bool inlined_range_holds_any(const struct inlined_range *range, const GArray *addresses)
{
    return any_within(addresses, range->start, range->end);
}
