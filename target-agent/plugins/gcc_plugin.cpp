/*
 * The plugin for GCC. As soon as a function has a flow graph, the calls of -finstrument-functions
 * and the marks of gcc_marks.h become calls of the agent, or are removed.
 */
#include "target-agent/plugins/gcc_marks.h"

/* clang-format off */
#include <attribs.h>
#include <basic-block.h>
#include <cgraph.h>
#include <context.h>
#include <diagnostic-core.h>
#include <fold-const.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimplify.h>
#include <plugin-version.h>
#include <ssa.h>
#include <tree-cfg.h>
#include <tree-pass.h>
#include <varasm.h>
/* clang-format on */

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

namespace
{

using profd::Mark;

profd::Place place_of(location_t location)
{
    expanded_location place = expand_location(location);
    return {profd::absolute_path(place.file ? place.file : main_input_filename),
            static_cast<unsigned>(place.line), static_cast<unsigned>(place.column)};
}

tree declared(const std::string &symbol)
{
    const symtab_node *node = symtab_node::get_for_asmname(get_identifier(symbol.c_str()));
    return node ? node->decl : NULL_TREE;
}

tree hook(const char *name, tree first, tree second)
{
    if (tree known = declared(name))
        return known;
    tree made =
        build_fn_decl(name, build_function_type_list(void_type_node, first, second, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(made, DECL_NAME(made));
    cgraph_node::get_create(made);
    return made;
}

/* Returns its address. */
tree define(const profd::Variable &variable, tree value, unsigned alignment, bool shared)
{
    tree global = declared(variable.symbol);
    if (global)
        return build_fold_addr_expr(global);
    tree name = get_identifier(variable.symbol.c_str());
    global = build_decl(UNKNOWN_LOCATION, VAR_DECL, name, TREE_TYPE(value));
    SET_DECL_ASSEMBLER_NAME(global, name);
    TREE_STATIC(global) = TREE_READONLY(global) = TREE_ADDRESSABLE(global) = 1;
    DECL_ARTIFICIAL(global) = DECL_IGNORED_P(global) = DECL_USER_ALIGN(global) = 1;
    global->decl_common.align = ffs_hwi(alignment * BITS_PER_UNIT) & 63; /* SET_DECL_ALIGN warns */
    TREE_CONSTANT(value) = TREE_STATIC(value) = 1;
    DECL_INITIAL(global) = value;
    if (shared) {
        DECL_COMDAT(global) = 1;
        make_decl_one_only(global, name);
    }
    tree section =
        build_string(static_cast<unsigned>(variable.section.size()) + 1, variable.section.c_str());
    DECL_ATTRIBUTES(global) =
        build_tree_list(get_identifier("section"), build_tree_list(NULL_TREE, section));
    /* Else -flto would make it local, and forget its section. */
    if (shared)
        DECL_ATTRIBUTES(global) =
            tree_cons(get_identifier("externally_visible"), NULL_TREE, DECL_ATTRIBUTES(global));
    set_decl_section_name(global, variable.section.c_str());
    varpool_node::finalize_decl(global);
    return build_fold_addr_expr(global);
}

tree define_string(const std::string &text)
{
    tree value = build_string(static_cast<unsigned>(text.size()) + 1, text.c_str());
    TREE_TYPE(value) = build_array_type_nelts(char_type_node, text.size() + 1);
    return define(profd::string_variable(text), value, 1, true);
}

tree define_site(const profd::Site &site)
{
    bool of_function = site.name.empty();
    tree name =
        of_function ? build_fold_addr_expr(current_function_decl) : define_string(site.name);
    vec<constructor_elt, va_gc> *words = nullptr;
    for (uint32_t first : site.first_words)
        for (tree word :
             {size_int(first), size_int(site.place.line), name, define_string(site.place.file)})
            CONSTRUCTOR_APPEND_ELT(words, size_int(vec_safe_length(words)),
                                   fold_convert(ptr_type_node, word));
    tree value = build_constructor(build_array_type_nelts(ptr_type_node, words->length()), words);
    return define(site.variable, value, sizeof(profd_site),
                  !of_function || TREE_PUBLIC(current_function_decl));
}

void remove_statement(gimple *statement)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    gsi_remove(&at, true);
    release_defs(statement);
}

unsigned constant_argument(const gcall *call, unsigned position)
{
    return static_cast<unsigned>(tree_to_uhwi(gimple_call_arg(call, position)));
}

Mark kind_of(const gcall *mark)
{
    return static_cast<Mark>(constant_argument(mark, 0));
}

/* Whether control that is inside a loop can start an iteration, without leaving the loop first. */
bool can_repeat(const std::vector<gcall *> &marks)
{
    hash_set<basic_block> starts, ends, seen;
    std::vector<basic_block> pending;
    for (const gcall *mark : marks) {
        if (kind_of(mark) == Mark::iteration)
            starts.add(gimple_bb(mark));
        if (kind_of(mark) == Mark::end)
            ends.add(gimple_bb(mark));
        else if (kind_of(mark) != Mark::begin)
            pending.push_back(gimple_bb(mark));
    }
    while (!pending.empty()) {
        basic_block block = pending.back();
        pending.pop_back();
        if (ends.contains(block) || seen.add(block))
            continue;
        for (edge way : block->succs) {
            if (starts.contains(way->dest))
                return true;
            pending.push_back(way->dest);
        }
    }
    return false;
}

void emit(gcall *mark, tree site)
{
    unsigned action = kind_of(mark) == Mark::end         ? PROFD_ACTION_LOOP_END
                      : kind_of(mark) == Mark::iteration ? PROFD_ACTION_LOOP_ITERATION
                                                         : PROFD_ACTION_LOOP_BEGIN;
    tree word = create_tmp_reg(uint32_type_node);
    tree offset = build_int_cst(uint32_type_node, profd::loop_word_offset(action));
    gimple *statements[] = {
        gimple_build_assign(word, NOP_EXPR, unshare_expr(site)),
        gimple_build_assign(word, PLUS_EXPR, word, offset),
        gimple_build_call(hook(profd::SITE_HOOK, uint32_type_node, NULL_TREE), 1, word)};
    gimple_stmt_iterator at = gsi_for_stmt(mark);
    for (gimple *statement : statements) {
        gimple_set_location(statement, gimple_location(mark));
        gsi_insert_before(&at, statement, GSI_SAME_STMT);
    }
}

/* What the pass finds in a function. */
struct Contents {
    std::vector<gcall *> stock_calls;
    std::map<unsigned, std::vector<gcall *>> marks; /* by the loop's number */
    bool has_unknown_jumps = false;

    void add(gimple *statement)
    {
        const auto *assembly = dyn_cast<gasm *>(statement);
        has_unknown_jumps |=
            computed_goto_p(statement) || (assembly && gimple_asm_nlabels(assembly));
        auto *call = dyn_cast<gcall *>(statement);
        tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;
        if (!callee)
            return;
        if (fndecl_built_in_p(callee, BUILT_IN_PROFILE_FUNC_ENTER) ||
            fndecl_built_in_p(callee, BUILT_IN_PROFILE_FUNC_EXIT))
            stock_calls.push_back(call);
        else if (DECL_NAME(callee) && id_equal(DECL_NAME(callee), profd::MARK_NAME))
            marks[constant_argument(call, 1)].push_back(call);
    }
};

void trace_loops(const Contents &contents, const std::string &symbol, bool iterations)
{
    size_t count = 0;
    for (const auto &[number, marks] : contents.marks) {
        if (!can_repeat(marks))
            continue;
        location_t location = gimple_location(marks[0]);
        if (contents.has_unknown_jumps) {
            inform(location, "%s", profd::JUMPS_UNKNOWN);
            return;
        }
        tree site = define_site(profd::loop_site(symbol, place_of(location), count++, iterations));
        for (gcall *mark : marks)
            if (iterations || kind_of(mark) != Mark::iteration)
                emit(mark, site);
    }
}

void trace_calls(const Contents &contents, const profd::Site &site)
{
    for (gcall *stock : contents.stock_calls) {
        bool enters = fndecl_built_in_p(gimple_call_fndecl(stock), BUILT_IN_PROFILE_FUNC_ENTER);
        tree callee =
            hook(enters ? profd::ENTER_HOOK : profd::EXIT_HOOK, ptr_type_node, ptr_type_node);
        gcall *call = gimple_build_call(callee, 2, build_fold_addr_expr(current_function_decl),
                                        define_site(site));
        gimple_set_location(call, gimple_location(stock));
        gimple_stmt_iterator at = gsi_for_stmt(stock);
        gsi_insert_before(&at, call, GSI_SAME_STMT);
    }
}

void remove_marks_and_stock_calls(const Contents &contents)
{
    for (const auto &[number, marks] : contents.marks)
        for (gcall *mark : marks)
            remove_statement(mark);
    for (gcall *call : contents.stock_calls) {
        basic_block block = gimple_bb(call);
        tree return_address = gimple_call_arg(call, 1);
        remove_statement(call);
        for (gimple_stmt_iterator at = gsi_last_bb(block); !gsi_end_p(at); gsi_prev(&at)) {
            if (gimple_get_lhs(gsi_stmt(at)) == return_address) {
                remove_statement(gsi_stmt(at));
                break;
            }
        }
        gimple_purge_dead_eh_edges(block);
        gimple_purge_dead_abnormal_call_edges(block);
    }
}

const pass_data PASS_FACTS = {GIMPLE_PASS, "profd", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0};

class TracePass : public gimple_opt_pass
{
  public:
    explicit TracePass(profd::Request asked)
        : gimple_opt_pass(PASS_FACTS, g), request(std::move(asked))
    {
    }

    unsigned execute(function *body) override
    {
        Contents contents;
        for (basic_block block = body->cfg->x_entry_block_ptr->next_bb; block->next_bb;
             block = block->next_bb)
            for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
                contents.add(gsi_stmt(at));
        if (!contents.stock_calls.empty() &&
            !lookup_attribute("naked", DECL_ATTRIBUTES(body->decl)))
            trace(body->decl, contents);
        remove_marks_and_stock_calls(contents);
        return TODO_cleanup_cfg;
    }

  private:
    profd::Request request;

    void trace(tree traced, const Contents &contents) const
    {
        if (TYPE_PRECISION(ptr_type_node) != 32)
            fatal_error(UNKNOWN_LOCATION, "%s", profd::NOT_32_BITS);
        const char *name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(traced));
        std::string symbol = name + (*name == '*');
        profd::Place place = place_of(DECL_SOURCE_LOCATION(traced));
        if (!request.selects(symbol, place.file))
            return;
        trace_loops(contents, symbol, request.iterations);
        if (request.functions)
            trace_calls(contents, profd::function_site(symbol, place));
    }
};

} // namespace

EXPORTED int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    if (!plugin_default_version_check(version, &gcc_version)) {
        error("the profd plugin was built for another build of GCC");
        return 1;
    }
    profd::Request request;
    for (int i = 0; i < plugin_info->argc; i++) {
        const plugin_argument &argument = plugin_info->argv[i];
        std::string fault = request.parse(argument.value ? argument.value : argument.key);
        if (!fault.empty()) {
            error("%s", fault.c_str());
            return 1;
        }
    }
    auto mark = [](void *function, void *) { profd::mark_loops(static_cast<tree>(function)); };
    if (request.loops)
        register_callback(plugin_info->base_name, PLUGIN_PRE_GENERICIZE, mark, nullptr);
    register_pass_info pass = {new TracePass(request), "cfg", 1, PASS_POS_INSERT_AFTER};
    register_callback(plugin_info->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    return 0;
}
