/* The signals that ask profd to stop: SIGINT, SIGTERM, and SIGHUP unless under nohup. */
#ifndef DAEMON_SERVE_SIGNALS_H
#define DAEMON_SERVE_SIGNALS_H

#include <uv.h>

struct stop_signals {
    uv_signal_t handles[3];
};

/* Each handle's `data` is `context`. */
void stop_signals_start(struct stop_signals *signals, uv_loop_t *loop, uv_signal_cb on_signal,
                        void *context);
void stop_signals_close(struct stop_signals *signals);

#endif
