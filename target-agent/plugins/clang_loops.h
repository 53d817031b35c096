/*
 * Finds the for, while and do statements in a function as clang has just emitted it: the blocks
 * stand in source order, and are named for their part in a statement. LLVM's own loops will not do.
 * They leave out the code before a break, and miss a loop that a goto enters.
 */
#ifndef TARGET_AGENT_PLUGINS_CLANG_LOOPS_H
#define TARGET_AGENT_PLUGINS_CLANG_LOOPS_H

#include <string>
#include <vector>

namespace profd
{

/* Blocks and loops refer to each other by their positions. */
struct Block {
    std::string name;
    bool is_landing_pad;
    std::vector<size_t> successors; /* those that it can really go to */
    /* From the debug information, if there is any. */
    std::vector<const void *> scopes; /* those around its first instruction, from the outermost */
    size_t last_depth;                /* the number of those around its last */
};

struct Loop {
    size_t header; /* where it goes back to */
    size_t body;   /* where an iteration starts */
};

/* Loops, from the outermost inwards. */
using Nest = std::vector<size_t>;

struct Loops {
    std::vector<Loop> loops; /* those that can repeat */
    std::vector<Nest> nests; /* for each block, the loops that it lies in */
    bool certain = true;     /* false if a jump enters a loop of a function that has a catch */
};

Loops find_loops(const std::vector<Block> &blocks);

/* How many loops the two have in common. */
size_t shared_depth(const Nest &one, const Nest &other);

} // namespace profd

#endif
