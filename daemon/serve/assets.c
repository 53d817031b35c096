#include "daemon/serve/assets.h"

#include <page_resource.h>

char **asset_names(void)
{
    return g_resource_enumerate_children(page_get_resource(), "/page", 0, NULL);
}

GBytes *asset_bytes(const char *name)
{
    g_autofree char *path = g_strconcat("/page/", name, NULL);
    return g_resource_lookup_data(page_get_resource(), path, 0, NULL);
}

const char *asset_media_type(const char *name)
{
    if (g_str_has_suffix(name, ".js"))
        return "text/javascript; charset=utf-8";
    if (g_str_has_suffix(name, ".css"))
        return "text/css; charset=utf-8";
    return g_str_has_suffix(name, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}
