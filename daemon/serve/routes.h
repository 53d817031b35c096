/* What `profd serve` answers. docs/web.md lists the paths. */
#ifndef DAEMON_SERVE_ROUTES_H
#define DAEMON_SERVE_ROUTES_H

#include "daemon/serve/farm.h"
#include "daemon/serve/http.h"

struct routes;

/* `source_folders` is as for sources_new(). Both must outlive the result. */
struct routes *routes_new(const struct farm *farm, char **source_folders);
void routes_free(struct routes *routes);
typedef struct routes Routes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Routes, routes_free)

/* An http_handler, whose context is the struct routes. */
struct http_reply routes_answer(void *context, const struct http_request *request);

/* Ends the exports and the waits that are in progress, and any later ones. */
void routes_cancel(struct routes *routes);

#endif
