#include "daemon/export/event_sources.h"

#include "daemon/firmware/functions.h"

#define NO_FUNCTION UINT32_MAX

/* The address of the function that a node is, or is a loop of. */
static uint32_t function_of(const struct profile *profile, uint32_t number)
{
    const struct call_node *node = call_tree_node(profile->tree, number);
    while (scope_kind(node->scope) == SCOPE_LOOP)
        node = call_tree_node(profile->tree, node->parent);
    const struct symbol *function = names_function(profile->names, node->scope);
    if (function)
        return (uint32_t)function->address;
    return scope_kind(node->scope) == SCOPE_FUNCTION ? scope_subject(node->scope) : NO_FUNCTION;
}

static double own_time(const struct call_node *node)
{
    return (double)node->figures[node->figures[NODE_UNWOUND_CALLS] ? NODE_WHOLE_SELF : NODE_SELF];
}

/* The tree's nodes stand in the order in which they first ran. */
static bool survey_events(struct order_survey *survey, bool by_heat, GError **error)
{
    g_autoptr(Profile) profile = profile_new(survey->subject, NULL, error);
    if (!profile)
        return false;
    survey->answered = profile->stretches->len > 0;
    profile_tell_losses(profile);
    for (uint32_t i = 1; i < profile->tree->nodes->len; i++) {
        struct heat heat = {function_at(survey->functions, function_of(profile, i)),
                            own_time(call_tree_node(profile->tree, i))};
        if (heat.function && by_heat)
            g_array_append_val(survey->heats, heat);
        else if (heat.function)
            g_ptr_array_add(survey->first_calls, (void *)heat.function);
    }
    return true;
}

bool first_calls_from_events(struct order_survey *survey, GError **error)
{
    return survey_events(survey, false, error);
}

bool heat_from_events(struct order_survey *survey, GError **error)
{
    return survey_events(survey, true, error);
}

void arcs_from_events(const struct profile *profile, GArray *arcs)
{
    for (uint32_t i = 1; i < profile->tree->nodes->len; i++) {
        const struct call_node *node = call_tree_node(profile->tree, i);
        struct arc arc = {function_of(profile, node->parent), function_of(profile, i),
                          node->figures[NODE_CALLS]};
        if (scope_kind(node->scope) == SCOPE_FUNCTION && arc.count)
            g_array_append_val(arcs, arc);
    }
}

double times_from_events(const struct profile *profile, GArray *times)
{
    double sum = 0;
    for (uint32_t i = 1; !profile->in_ticks && i < profile->tree->nodes->len; i++) {
        struct gmon_time time = {function_of(profile, i),
                                 own_time(call_tree_node(profile->tree, i)) / 1e9};
        if (time.address == NO_FUNCTION)
            continue;
        g_array_append_val(times, time);
        sum += time.seconds;
    }
    return sum;
}
