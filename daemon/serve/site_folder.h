/* The user's folder that a report goes into. Only files of an earlier report are ever replaced. */
#ifndef DAEMON_SERVE_SITE_FOLDER_H
#define DAEMON_SERVE_SITE_FOLDER_H

#include "daemon/error.h"

struct site_folder;

/* Makes the folder, and removes the earlier report. Fails if the index there is the user's. */
struct site_folder *site_folder_open(const char *path, GError **error);
void site_folder_close(struct site_folder *folder);
typedef struct site_folder SiteFolder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteFolder, site_folder_close)

/* `name` is ASSET_INDEX, or else that of a file in ASSET_FOLDER. Fails if it exists. */
bool site_folder_add(struct site_folder *folder, const char *name, GBytes *bytes, GError **error);

#endif
