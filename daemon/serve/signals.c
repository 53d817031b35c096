#include "daemon/serve/signals.h"

#include <glib.h>

void stop_signals_start(struct stop_signals *signals, uv_loop_t *loop, uv_signal_cb on_signal,
                        void *context)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(loop, &signals->handles[i]);
        signals->handles[i].data = context;
        if (numbers[i] != SIGHUP || hang_up.sa_handler != SIG_IGN)
            uv_signal_start(&signals->handles[i], on_signal, numbers[i]);
    }
}

void stop_signals_close(struct stop_signals *signals)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signals->handles); i++)
        uv_close((uv_handle_t *)&signals->handles[i], NULL);
}
