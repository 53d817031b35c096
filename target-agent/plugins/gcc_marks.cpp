#include "target-agent/plugins/gcc_marks.h"

#include <c-family/c-common.h>
#include <tree-iterator.h>

namespace profd
{
namespace
{

tree sequence(std::initializer_list<tree> statements)
{
    tree list = alloc_stmt_list();
    for (tree statement : statements)
        append_to_statement_list_force(statement, &list);
    return list;
}

tree assign(tree flag, tree value)
{
    return build2(MODIFY_EXPR, boolean_type_node, flag, value);
}

tree *body_of(tree statement)
{
    switch (TREE_CODE(statement)) {
    case FOR_STMT:
        return &FOR_BODY(statement);
    case WHILE_STMT: // NOLINT(bugprone-branch-clone)
        return &WHILE_BODY(statement);
    case DO_STMT:
        return &DO_BODY(statement);
    default:
        return nullptr;
    }
}

/* Not `do {} while (0)`, nor the loop that C++ makes to construct an array. */
bool is_users_loop(tree statement)
{
    if (TREE_CODE(statement) == DO_STMT)
        return !integer_zerop(DO_COND(statement));
    tree condition = TREE_CODE(statement) == FOR_STMT ? FOR_COND(statement) : NULL_TREE;
    if (!condition || TREE_CODE(condition) != GT_EXPR)
        return true;
    tree counter = TREE_OPERAND(condition, 0);
    return !VAR_P(counter) || DECL_NAME(counter);
}

/*
 * C++ turns `while (T x = f())` into `while (true)`, with `if (!x) break` in the body. That `if`
 * has the same location as its `break`, which none in the source has.
 */
tree find_moved_test(tree *node, int *descend, void *found)
{
    *descend = !body_of(*node);
    if (TREE_CODE(*node) != IF_STMT)
        return NULL_TREE;
    tree consequence = expr_single(TREE_OPERAND(*node, 1));
    if (!consequence || TREE_CODE(consequence) != BREAK_STMT ||
        EXPR_LOCATION(consequence) != EXPR_LOCATION(*node))
        return NULL_TREE;
    *static_cast<tree **>(found) = node;
    return *node;
}

class Marker
{
  public:
    explicit Marker(tree marked) : function(marked)
    {
    }

    void mark()
    {
        tree &body = DECL_SAVED_TREE(function);
        walk(&body);
        if (!flags)
            return;
        for (tree flag = flags; flag; flag = DECL_CHAIN(flag))
            body = sequence({assign(flag, boolean_false_node), body});
        body = build3(BIND_EXPR, void_type_node, flags, body, NULL_TREE);
        TREE_SIDE_EFFECTS(body) = 1;
    }

  private:
    struct Loop {
        unsigned number;
        location_t location;
        tree is_running; /* a variable, only where a jump can enter the body */
    };

    tree function;
    tree callee = NULL_TREE;
    tree flags = NULL_TREE;
    hash_set<tree> seen;
    std::vector<Loop> open;
    size_t open_at_switch = 0;
    unsigned count = 0;

    void walk(tree *node)
    {
        auto step = [](tree *visited, int *descend, void *marker) {
            *descend = !static_cast<Marker *>(marker)->visit(visited);
            return static_cast<tree>(NULL_TREE);
        };
        walk_tree(node, step, this, &seen);
    }

    void walk_operands(tree statement)
    {
        for (int i = 0; i < TREE_OPERAND_LENGTH(statement); i++)
            walk(&TREE_OPERAND(statement, i));
    }

    /* True if it has dealt with the node's parts too. */
    bool visit(tree *node)
    {
        if (body_of(*node) && is_users_loop(*node)) {
            mark_loop(node);
        } else if (TREE_CODE(*node) == SWITCH_STMT) {
            size_t outer = open_at_switch;
            open_at_switch = open.size();
            walk_operands(*node);
            open_at_switch = outer;
        } else if (TREE_CODE(*node) == CASE_LABEL_EXPR && open_at_switch < open.size()) {
            /* Else the marks between two cases would draw a warning. */
            FALLTHROUGH_LABEL_P(CASE_LABEL(*node)) = 1;
            mark_label(node, open_at_switch);
        } else if (TREE_CODE(*node) == LABEL_EXPR && DECL_NAME(LABEL_EXPR_LABEL(*node))) {
            mark_label(node, 0);
        } else {
            return false;
        }
        return true;
    }

    tree call(Mark mark, const Loop &loop)
    {
        tree number = unsigned_type_node;
        if (!callee) {
            callee = build_fn_decl(
                MARK_NAME, build_function_type_list(void_type_node, number, number, NULL_TREE));
            DECL_ATTRIBUTES(callee) = tree_cons(get_identifier("leaf"), NULL_TREE, NULL_TREE);
            SET_DECL_ASSEMBLER_NAME(callee, DECL_NAME(callee));
        }
        return build_call_expr_loc(loop.location, callee, 2,
                                   build_int_cst(number, static_cast<int>(mark)),
                                   build_int_cst(number, loop.number));
    }

    tree new_flag()
    {
        tree flag = build_decl(UNKNOWN_LOCATION, VAR_DECL, NULL_TREE, boolean_type_node);
        DECL_ARTIFICIAL(flag) = DECL_IGNORED_P(flag) = TREE_USED(flag) = 1;
        DECL_CONTEXT(flag) = function;
        DECL_CHAIN(flag) = flags;
        return flags = flag;
    }

    /* A jump to the label may come from outside any of the open loops but the first `entered`. */
    void mark_label(tree *label, size_t entered)
    {
        for (size_t depth = entered; depth < open.size(); depth++) {
            Loop &loop = open[depth];
            if (!loop.is_running)
                loop.is_running = new_flag();
            tree begin =
                sequence({call(Mark::jump_in, loop), assign(loop.is_running, boolean_true_node)});
            *label = sequence({*label, build3(COND_EXPR, void_type_node, loop.is_running,
                                              build_empty_stmt(loop.location), begin)});
        }
    }

    /* GCC runs the second half of a try-finally on every way out of the first. */
    void mark_loop(tree *statement)
    {
        open.push_back({count++, EXPR_LOCATION(*statement), NULL_TREE});
        walk_operands(*statement);
        Loop loop = open.back();
        open.pop_back();

        tree *body = body_of(*statement), *test = nullptr;
        walk_tree_without_duplicates(body, find_moved_test, &test);
        if (test)
            *test = sequence({*test, call(Mark::iteration, loop)});
        else
            *body = sequence({call(Mark::iteration, loop), *body});

        tree begin = call(Mark::begin, loop), end = call(Mark::end, loop);
        if (loop.is_running) {
            begin = sequence({begin, assign(loop.is_running, boolean_true_node)});
            end = sequence({end, assign(loop.is_running, boolean_false_node)});
        }
        *statement = sequence({begin, build2(TRY_FINALLY_EXPR, void_type_node, *statement, end)});
    }
};

} // namespace

void mark_loops(tree function)
{
    const struct function *details = DECL_STRUCT_FUNCTION(function);
    if (!DECL_NO_INSTRUMENT_FUNCTION_ENTRY_EXIT(function) && details &&
        !details->coroutine_component)
        Marker(function).mark();
}

} // namespace profd
