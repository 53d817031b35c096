#include "daemon/trace/profile.h"

#include <inttypes.h>

static char *label_of(const struct profile *profile, const struct call_node *node)
{
    const struct scope_name *name = name_of(profile->names, node->scope);
    enum scope_kind kind = scope_kind(node->scope);
    if (kind == SCOPE_THREAD)
        return g_strdup("[untraced]");
    if (kind == SCOPE_HANDLER)
        return g_strdup("[interrupt]");
    if (node->parent == CALL_TREE_ROOT)
        return g_strdup_printf("[%s %s]", name->kind, name->name);
    return g_strconcat(name->name, node->figures[NODE_UNWOUND_CALLS] ? " [unwound]" : "", NULL);
}

/* Spans overlap the stacks in time, so they are shown only where there is nothing else. */
static bool has_only_spans(const struct call_tree *tree)
{
    bool spans = false;
    for (unsigned i = 1; i < tree->nodes->len; i++) {
        if (call_tree_node(tree, i)->parent != CALL_TREE_ROOT)
            return false;
        spans |= scope_kind(call_tree_node(tree, i)->scope) == SCOPE_SPAN;
    }
    return spans;
}

void profile_stacks(const struct profile *profile,
                    void (*visit)(void *context, const struct profile_stack *stack), void *context)
{
    const struct call_tree *tree = profile->tree;
    unsigned count = tree->nodes->len;
    bool spans = has_only_spans(tree);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_full(count, g_free);
    g_ptr_array_add(labels, NULL);
    /* A path is filled in from the end. */
    g_autofree const struct call_node **path = g_new(const struct call_node *, count);
    g_autofree const char **path_labels = g_new(const char *, count);
    for (uint32_t i = 1; i < count; i++) {
        const struct call_node *leaf = call_tree_node(tree, i);
        g_ptr_array_add(labels, label_of(profile, leaf));
        unsigned first = count;
        for (uint32_t at = i; at != CALL_TREE_ROOT; at = call_tree_node(tree, at)->parent) {
            if (at != i && scope_kind(call_tree_node(tree, at)->scope) == SCOPE_THREAD)
                break;
            path[--first] = call_tree_node(tree, at);
            path_labels[first] = labels->pdata[at];
        }
        struct profile_stack stack = {path + first, path_labels + first, count - first,
                                      leaf->figures[NODE_CALLS],
                                      leaf->figures[spans ? NODE_WHOLE_TOTAL : NODE_SELF]};
        if (spans == (scope_kind(leaf->scope) == SCOPE_SPAN) && (stack.calls || stack.self))
            visit(context, &stack);
    }
}

static void write_line(void *stream, const struct profile_stack *stack)
{
    if (stack->self == 0)
        return;
    for (unsigned i = 0; i < stack->depth; i++) {
        for (const char *at = stack->labels[i]; *at; at++)
            putc_unlocked(*at == ';' ? ':' : *at, stream);
        putc_unlocked(i + 1 < stack->depth ? ';' : ' ', stream);
    }
    fprintf(stream, "%" PRIu64 "\n", stack->self);
}

void profile_write_folded(const struct profile *profile, FILE *stream)
{
    profile_stacks(profile, write_line, stream);
}
