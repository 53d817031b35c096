/* An HTTP server for GET alone, with a thread for each connection. */
#ifndef DAEMON_SERVE_HTTP_H
#define DAEMON_SERVE_HTTP_H

#include "daemon/error.h"

#include <gio/gio.h>

struct http_request;

const char *http_path(const struct http_request *request);
/* NULL if it is absent or empty. */
const char *http_argument(const struct http_request *request, const char *name);

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_NOT_ALLOWED = 405,
    HTTP_UNPROCESSABLE = 422,
    HTTP_UNAVAILABLE = 503,
};

/* The server frees `body` and `file_name`. */
struct http_reply {
    enum http_status status;
    const char *media_type;
    GBytes *body;
    char *file_name; /* to save it under; may be NULL */
};

/* A line of plain text. */
struct http_reply http_refusal(enum http_status status, const char *message);

typedef struct http_reply (*http_handler)(void *context, const struct http_request *request);

struct http_server;

/*
 * Binds to "PORT", "HOST" or "HOST:PORT", where port 0 is any that is free. Requests must name the
 * server in their Host header: by address, as localhost, as HOST, or by one of `names` (may be
 * NULL). Beyond loopback, the machine's name will do too.
 */
struct http_server *http_bind(const char *address, char **names, GError **error);
bool http_is_loopback(const struct http_server *server);
/* Free with g_free(). */
char *http_url(const struct http_server *server);

/* `handler` runs in many threads at once. */
bool http_start(struct http_server *server, http_handler handler, void *context, GError **error);

/* Waits for the handlers to return. */
void http_free(struct http_server *server);
typedef struct http_server HttpServer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_free)

#endif
