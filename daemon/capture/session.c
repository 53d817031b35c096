#include "daemon/capture/session.h"

#include <signal.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct session {
    const struct plan *plan;
    struct link *link;
    struct pacer pacer;
    uv_signal_t signals[G_N_ELEMENTS(stop_signals)];
    uv_async_t finished;
    GError *error;
};

static void on_signal(uv_signal_t *handle, int number)
{
    struct session *session = handle->data;
    pacer_stop(&session->pacer);
    /* A second Ctrl-C ends the process at once; the store is safe at any instant. */
    if (number == SIGINT)
        uv_signal_stop(handle);
}

static void on_finished(uv_async_t *handle)
{
    struct session *session = handle->data;
    link_free(session->link);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        uv_close((uv_handle_t *)&session->signals[i], NULL);
    uv_close((uv_handle_t *)handle, NULL);
}

static void *capture(void *argument)
{
    struct session *session = argument;
    schedule_run(session->plan, session->link, &session->pacer, &session->error);
    uv_async_send(&session->finished);
    return NULL;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool session_run(const struct plan *plan, GError **error)
{
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status != 0)
        return fail(error, "cannot start the event loop: %s", uv_strerror(status));
    struct session session = {.plan = plan, .link = link_new(&loop, &plan->probe)};
    pacer_init(&session.pacer);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        uv_signal_init(&loop, &session.signals[i]);
        session.signals[i].data = &session;
        /* As under nohup. */
        if (stop_signals[i] != SIGHUP || !is_ignored(SIGHUP))
            uv_signal_start(&session.signals[i], on_signal, stop_signals[i]);
    }
    uv_async_init(&loop, &session.finished, on_finished);
    session.finished.data = &session;

    GThread *thread = g_thread_new("capture", capture, &session);
    uv_run(&loop, UV_RUN_DEFAULT);
    g_thread_join(thread);
    pacer_clear(&session.pacer);
    status = uv_loop_close(&loop);
    g_assert(status == 0);

    if (g_error_matches(session.error, PROBE_ERROR, PROBE_ERROR_SPEC)) {
        session.error->domain = PROFD_ERROR;
        session.error->code = PROFD_ERROR_USAGE;
    }
    if (session.error)
        g_propagate_error(error, session.error);
    return !session.error;
}
