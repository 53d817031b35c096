#include "target-agent/plugins/clang_loops.h"

namespace profd
{
namespace
{

struct Node {
    std::string role; /* the name, without the number that makes it unique */
    std::vector<size_t> predecessors;
    bool reachable = false;
    bool unwinds = false; /* it passes an exception on, and may stand anywhere */
};

struct Statement {
    std::string keyword;
    Loop loop;
    size_t last_return; /* the last block that goes back to the header, or 0 */
    bool may_lack_end;  /* clang drops the end of an endless loop that has no break */
};

/* The blocks that can run, each after those that lead to it, but for cycles. */
std::vector<size_t> flow_order(const std::vector<Block> &blocks, std::vector<Node> &nodes)
{
    std::vector<size_t> finished, path = {0}, taken(blocks.size(), 0);
    nodes[0].reachable = true;
    while (!path.empty()) {
        size_t block = path.back();
        if (taken[block] == blocks[block].successors.size()) {
            finished.push_back(block);
            path.pop_back();
            continue;
        }
        size_t next = blocks[block].successors[taken[block]++];
        nodes[next].predecessors.push_back(block);
        if (!nodes[next].reachable)
            path.push_back(next);
        nodes[next].reachable = true;
    }
    return {finished.rbegin(), finished.rend()};
}

void mark_unwinding(const std::vector<Block> &blocks, const std::vector<size_t> &order,
                    std::vector<Node> &nodes)
{
    for (size_t block : order)
        nodes[block].unwinds = block != 0 && nodes[block].role != "catch";
    for (size_t block : order)
        for (size_t next : blocks[block].successors)
            if (!nodes[block].unwinds && !blocks[next].is_landing_pad)
                nodes[next].unwinds = false;
}

/* Reads the blocks in order, and keeps track of the statements that are open. */
class Reader
{
  public:
    Reader(const std::vector<Block> &all_blocks, const std::vector<Node> &all_nodes)
        : blocks(all_blocks), nodes(all_nodes)
    {
    }

    Loops read()
    {
        for (size_t block = 0; block < nodes.size(); block++) {
            if (!nodes[block].unwinds) {
                close_statements(block);
                open_statement(block);
            }
            found.nests.push_back(nest);
        }
        return found;
    }

  private:
    const std::vector<Block> &blocks;
    const std::vector<Node> &nodes;
    std::vector<Statement> open;
    Nest nest;
    Loops found;

    /* A label, the function's return, or a block that is reached from before the statement. */
    bool lies_beyond(const Statement &statement, size_t block) const
    {
        const Node &node = nodes[block];
        if (block <= statement.last_return)
            return false;
        for (size_t predecessor : node.predecessors)
            if (predecessor < statement.loop.header && !nodes[predecessor].unwinds)
                return true;
        return node.role.find('.') == std::string::npos || !node.reachable;
    }

    void close_innermost()
    {
        if (open.back().last_return)
            nest.pop_back();
        open.pop_back();
    }

    void close_statements(size_t block)
    {
        const std::string &role = nodes[block].role;
        while (!open.empty() && open.back().may_lack_end && starts_no_body(block) &&
               lies_beyond(open.back(), block))
            close_innermost();
        if (!open.empty() && role == open.back().keyword + ".end" &&
            block > open.back().last_return)
            close_innermost();
    }

    bool starts_no_body(size_t block) const
    {
        const Statement &statement = open.back();
        return statement.loop.body != statement.loop.header ||
               nodes[block].role != statement.keyword + ".body" || statement.keyword == "do";
    }

    void open_statement(size_t block)
    {
        const std::string &role = nodes[block].role;
        if (!open.empty() && !starts_no_body(block) &&
            nodes[open.back().loop.header].role != "while.body") {
            set_body(open.back(), block);
            return;
        }
        /* The header of `while (1)` is its body. */
        if (role != "for.cond" && role != "while.cond" && role != "while.body" && role != "do.body")
            return;
        Statement statement = {
            role.substr(0, role.find('.')), {block, block}, 0, role != "do.body"};
        for (size_t predecessor : nodes[block].predecessors)
            if (predecessor >= block && predecessor > statement.last_return)
                statement.last_return = predecessor;
        open.push_back(statement);
        if (statement.last_return) {
            nest.push_back(found.loops.size());
            found.loops.push_back(statement.loop);
        }
    }

    void set_body(Statement &statement, size_t block)
    {
        statement.loop.body = block;
        statement.may_lack_end = blocks[statement.loop.header].successors == Nest{block};
        if (statement.last_return)
            found.loops[nest.back()].body = block;
    }
};

/* Code that unwinds lies in the loops that all its causes lie in. */
void place_unwinding(const std::vector<Block> &blocks, const std::vector<size_t> &order,
                     const std::vector<Node> &nodes, std::vector<Nest> &nests)
{
    std::vector<bool> placed(blocks.size(), false);
    for (size_t block : order) {
        for (size_t next : blocks[block].successors) {
            if (!nodes[next].unwinds)
                continue;
            if (!placed[next])
                nests[next] = nests[block];
            nests[next].resize(shared_depth(nests[next], nests[block]));
            placed[next] = true;
        }
    }
}

} // namespace

Loops find_loops(const std::vector<Block> &blocks)
{
    std::vector<Node> nodes(blocks.size());
    for (size_t block = 0; block < blocks.size(); block++) {
        const std::string &name = blocks[block].name;
        nodes[block].role = name.substr(0, name.find_last_not_of("0123456789") + 1);
    }
    std::vector<size_t> order = flow_order(blocks, nodes);
    mark_unwinding(blocks, order, nodes);
    Loops found = Reader(blocks, nodes).read();
    place_unwinding(blocks, order, nodes, found.nests);
    return found;
}

size_t shared_depth(const Nest &one, const Nest &other)
{
    size_t depth = 0;
    while (depth < one.size() && depth < other.size() && one[depth] == other[depth])
        depth++;
    return depth;
}

} // namespace profd
