/* The records and strings of docs/trace-format.md, in no compiler's terms. */
#ifndef TARGET_AGENT_PLUGINS_SITE_H
#define TARGET_AGENT_PLUGINS_SITE_H

#include "profd/trace_format.h"

#include <string>
#include <vector>

namespace profd
{

constexpr char SITE_HOOK[] = "profd_trace_site";
constexpr char ENTER_HOOK[] = "profd_trace_enter";
constexpr char EXIT_HOOK[] = "profd_trace_exit";

constexpr char NOT_32_BITS[] = "profd traces only targets with 32-bit pointers";
constexpr char JUMPS_UNKNOWN[] =
    "profd does not trace the loops of a function with a computed goto or an asm goto";

/* Line and column are 0 if unknown. */
struct Place {
    std::string file;
    unsigned line;
    unsigned column;
};

/* Symbols are made from contents, so the linker keeps one of what several files hold. */
struct Variable {
    std::string symbol;
    std::string section;
};

struct Site {
    Variable variable;
    std::vector<uint32_t> first_words; /* one for each record: its action and column */
    Place place;
    std::string name; /* "" where the records hold the function's address instead */
};

Variable string_variable(const std::string &text);

Site function_site(const std::string &function, const Place &place);

/* `number` tells apart the loops of a function that one macro makes. */
Site loop_site(const std::string &function, const Place &place, size_t number, bool iterations);

/* What is added to the address of a loop's site to make the word of an event. */
uint32_t loop_word_offset(unsigned action);

} // namespace profd

#endif
