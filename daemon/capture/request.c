#include "daemon/capture/request.h"

#include <sys/socket.h>
#include <unistd.h>

struct request {
    json_t *body;
    int descriptor;
    int abandoned;
};

struct request *request_new(json_t *body, int descriptor)
{
    struct request *request = g_atomic_rc_box_new(struct request);
    *request = (struct request){.body = body, .descriptor = descriptor};
    return request;
}

struct request *request_ref(struct request *request)
{
    return g_atomic_rc_box_acquire(request);
}

static void clear(void *data)
{
    struct request *request = data;
    json_decref(request->body);
    close(request->descriptor);
}

void request_unref(struct request *request)
{
    g_atomic_rc_box_release_full(request, clear);
}

const char *request_text(const struct request *request, const char *field)
{
    const char *text = json_string_value(json_object_get(request->body, field));
    return text ? text : "";
}

void request_answer(struct request *request, int64_t snapshot, const GError *error)
{
    g_autofree char *message = error ? g_utf8_make_valid(error->message, -1) : NULL;
    json_t *answer = error ? json_pack("{ss}", "error", message)
                           : json_pack("{sI}", "snapshot", (json_int_t)snapshot);
    g_autofree char *line = json_dumps(answer, JSON_COMPACT);
    json_decref(answer);
    /* The only message on its socket, so it fits the buffer; an asker that has gone needs none. */
    send(request->descriptor, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void request_abandon(struct request *request)
{
    g_atomic_int_set(&request->abandoned, true);
}

bool request_is_abandoned(struct request *request)
{
    return g_atomic_int_get(&request->abandoned);
}
