/* How busy each function was: by PC samples, by its counters, or by its calls. */
#include "daemon/export/arcs.h"
#include "daemon/export/order_sources.h"
#include "daemon/export/samples.h"
#include "daemon/firmware/functions.h"
#include "daemon/firmware/inlines.h"
#include "daemon/proof/counts.h"

static void add_heat(struct order_survey *survey, const struct symbol *function, double amount)
{
    struct heat heat = {function, amount};
    if (function)
        g_array_append_val(survey->heats, heat);
}

bool heat_from_samples(struct order_survey *survey, GError **error)
{
    g_autoptr(Samples) samples = subject_samples(survey->subject, error);
    if (!samples)
        return false;
    survey->answered = samples->total > 0;
    samples_tell(samples);
    for (unsigned i = 0; i < samples->addresses->len; i++) {
        const struct sampled_address *sampled =
            &g_array_index(samples->addresses, struct sampled_address, i);
        add_heat(survey, function_at(survey->functions, sampled->address), sampled->seconds);
    }
    return true;
}

bool heat_from_arcs(struct order_survey *survey, GError **error)
{
    survey->answered = layout_find(&survey->subject->window->firmware->layout, PROFD_REGION_ARCS);
    g_autoptr(GArray) arcs = subject_arcs(survey->subject, false, error);
    for (unsigned i = 0; arcs && i < arcs->len; i++) {
        const struct arc *arc = &g_array_index(arcs, struct arc, i);
        add_heat(survey, function_at(survey->functions, arc->callee), (double)arc->count);
    }
    return arcs != NULL;
}

/* Each increment stands for a block that ran. */
static double increments_of(const struct counts *counts, const struct model_function *function)
{
    double sum = 0;
    for (uint32_t at = function->offset; at < model_function_end(function); at += 8)
        if (counts->model->word_kinds[at / 8] == WORD_COUNT)
            sum += (double)image_word(counts->image, at);
    return sum;
}

/* Counters cannot tell which copy of a function ran, so each gets an equal share. */
static bool share_heat(struct order_survey *survey, const GPtrArray *own, const GPtrArray *hosts,
                       double amount)
{
    unsigned copies = (own ? own->len : 0) + (hosts ? hosts->len : 0);
    for (unsigned i = 0; own && i < own->len; i++) {
        const struct symbol *symbol = own->pdata[i];
        add_heat(survey, function_at(survey->functions, symbol->address), amount / copies);
    }
    for (unsigned i = 0; hosts && i < hosts->len; i++)
        add_heat(survey, hosts->pdata[i], amount / copies);
    return copies > 0;
}

bool heat_from_counters(struct order_survey *survey, GError **error)
{
    const struct subject *subject = survey->subject;
    const struct layout *layout = &subject->window->firmware->layout;
    survey->answered = layout_find(layout, PROFD_REGION_LLVM_COUNTERS) ||
                       layout_find(layout, PROFD_REGION_GCC_COUNTERS);
    if (!survey->answered)
        return true;
    g_autoptr(Counts) counts = counts_of_subject(subject, error);
    if (!counts)
        return false;
    g_autoptr(SymbolIndex) index = symbol_index_new(subject->firmware);
    g_autoptr(GHashTable) hosts = inlines_hosts(subject->firmware, survey->functions);
    double total = 0, homeless = 0;
    for (unsigned i = 0; i < counts->functions->len; i++) {
        const struct model_function *function =
            g_array_index(counts->functions, struct function_counts, i).function;
        if (!function->name || function->counter_size != 8)
            continue;
        double amount = increments_of(counts, function);
        total += amount;
        if (!share_heat(survey, symbol_index_find(index, function->name),
                        g_hash_table_lookup(hosts, name_without_file(function->name)), amount))
            homeless += amount;
    }
    if (homeless > total / 100)
        g_printerr("profd: %.0f%% of the counts are in inlined functions and count for no caller; "
                   "compile with -g, or record with --sample\n",
                   100 * homeless / total);
    return true;
}
