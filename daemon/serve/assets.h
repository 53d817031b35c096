/* The files of the page, built into the program. */
#ifndef DAEMON_SERVE_ASSETS_H
#define DAEMON_SERVE_ASSETS_H

#include <glib.h>

#define ASSET_INDEX "index.html"
/* Where the index looks for all other files. */
#define ASSET_FOLDER "profd-report"
/* A report replaces this one with its data. */
#define ASSET_OVERVIEW "overview.js"

/* Free with g_strfreev(). */
char **asset_names(void);

/* NULL if there is none of that name. */
GBytes *asset_bytes(const char *name);

const char *asset_media_type(const char *name);

#endif
