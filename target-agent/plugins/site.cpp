#include "target-agent/plugins/site.h"

namespace profd
{
namespace
{

/* FNV-1a: unlike std::hash, the same in every build of the plugins. */
std::string digest(const std::string &text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (char letter : text)
        hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    return std::to_string(hash);
}

Variable site_variable(const std::string &key)
{
    return {"profd_site." + digest(key), PROFD_SITES_SECTION "." + digest(key)};
}

uint32_t first_word(uint32_t action, const Place &place)
{
    return action | (place.column <= UINT16_MAX ? place.column << 16 : 0);
}

} // namespace

Variable string_variable(const std::string &text)
{
    return {"profd_string." + digest(text), PROFD_STRINGS_SECTION "." + digest(text)};
}

Site function_site(const std::string &function, const Place &place)
{
    return {site_variable(function), {first_word(PROFD_ACTION_FUNCTION_BEGIN, place)}, place, ""};
}

Site loop_site(const std::string &function, const Place &place, size_t number, bool iterations)
{
    std::vector<uint32_t> words = {first_word(PROFD_ACTION_LOOP_BEGIN, place)};
    if (iterations)
        words.push_back(first_word(PROFD_ACTION_LOOP_ITERATION, place));
    std::string key = function + " " + place.file;
    for (size_t part : {size_t{place.line}, size_t{place.column}, number, words.size()})
        key += " " + std::to_string(part);
    return {site_variable(key), words, place, function};
}

uint32_t loop_word_offset(unsigned action)
{
    uint32_t record = action == PROFD_ACTION_LOOP_ITERATION ? sizeof(profd_site) : 0;
    return PROFD_SITE_BASE + record + action;
}

} // namespace profd
