/* Finds the plugin of target-agent/plugins/ that fits a compiler. */
#ifndef DAEMON_CLI_PLUGIN_H
#define DAEMON_CLI_PLUGIN_H

#include "daemon/cli/compiler.h"

/*
 * The compile flags that load it and hand it `request`, each after a space. They have been tried on
 * the compiler. The error says why there is no such plugin, and how to get one. Free with g_free().
 */
char *plugin_flags(const struct compiler *compiler, const char *request, GError **error);

#endif
