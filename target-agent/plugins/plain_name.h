#ifndef TARGET_AGENT_PLUGINS_PLAIN_NAME_H
#define TARGET_AGENT_PLUGINS_PLAIN_NAME_H

#include <string>

namespace profd
{

/*
 * A function's name with its scopes, as in "motor::Ramp::step", and with no return type, template
 * arguments or parameters. A symbol that is not mangled is its own name.
 */
std::string plain_name(const std::string &symbol);

} // namespace profd

#endif
