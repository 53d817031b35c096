/* What `profd flags trace` asks of a plugin, and which functions that selects. */
#ifndef TARGET_AGENT_PLUGINS_REQUEST_H
#define TARGET_AGENT_PLUGINS_REQUEST_H

#include <string>
#include <vector>

namespace profd
{

struct Patterns {
    std::vector<std::string> names;
    std::vector<std::string> files;
};

struct Request {
    bool functions = false;
    bool loops = false;
    bool iterations = false;
    Patterns only;
    Patterns skip;

    /*
     * `text` is like "functions,loops,only:uart_%2A", with percent-encoded patterns. (GCC cuts an
     * option short for each "=" in it.) Returns what is wrong with it, or "".
     */
    std::string parse(const std::string &text);

    /* `symbol` may be mangled; `file` is from absolute_path(). */
    bool selects(const std::string &symbol, const std::string &file) const;
};

/* Without "." and "..", but with its links as they are. */
std::string absolute_path(const std::string &path);

} // namespace profd

#endif
