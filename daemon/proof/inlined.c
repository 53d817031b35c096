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

static bool holds_any(Dwarf_Die *entry, const GArray *addresses)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (any_within(addresses, start, end))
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

GPtrArray *inlined_at(const struct firmware *firmware, const GArray *addresses)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    Dwarf *dwarf =
        addresses->len ? dwarf_begin_elf(firmware_libelf(firmware), DWARF_C_READ, NULL) : NULL;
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
                g_ptr_array_add(names, g_strdup(symbol_name(&entry)));
        }
    }
    dwarf_end(dwarf);
    return names;
}
