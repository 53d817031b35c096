/* What all probes of a live target share: whole words, chunks, and the one running operation. */
#ifndef PROBE_LIVE_H
#define PROBE_LIVE_H

#include "probe/kind.h"

/* Whole words. */
struct live_span {
    uint64_t address;
    uint8_t *bytes;
    size_t size;
    bool writing;
};

/* A probe's own state starts with this. */
struct live_probe {
    struct probe probe;
    struct probe_request request;

    /* Set by the probe. `transfer` moves `chunk`, then calls live_transferred(). */
    void (*transfer)(struct live_probe *live);
    size_t max_chunk;
    uint32_t boundary; /* no chunk crosses a multiple of it; or 0 */
    uint64_t last_address;

    struct live_span chunk;
    GError *lost; /* once set, the answer to every operation */

    /* Private. */
    struct live_span rest;
    uint8_t *padded; /* stands in for `unaligned` */
    struct live_span unaligned;
    probe_done done;
    void *context;
};

/* Begins the opening, as an operation. If that fails, the probe is closed through its table. */
void live_init(struct live_probe *live, const struct probe_operations *operations,
               const struct probe_request *request);
void live_clear(struct live_probe *live);

/* Begins an operation. False if the probe is lost, and then `done` gets the error. */
bool live_begin(struct live_probe *live, probe_done done, void *context);
/* Both take `error`, which may be NULL. They call back at once: the probe may then be gone. */
void live_finish(struct live_probe *live, GError *error);
void live_transferred(struct live_probe *live, GError *error);

/* Calls `again` on the probe after a pause that doubles with `*attempts`. False after 0.25 s. */
bool live_retry(struct live_probe *live, unsigned *attempts, probe_done again);

/* A PROBE_ERROR_FAULT for the current chunk. */
GError *live_fault(const struct live_probe *live, const char *cause);

/* A PROBE_ERROR_LOST for an access port that is absent or switched off. */
GError *live_no_memory(const struct live_probe *live);

/* A generous time limit, in milliseconds, for moving `size` bytes over SWD. */
unsigned live_time_limit(size_t size, unsigned clock_khz);

/* For the table. */
void live_read(struct probe *probe, uint64_t address, void *bytes, size_t size, probe_done done,
               void *context);
void live_write(struct probe *probe, uint64_t address, const void *bytes, size_t size,
                probe_done done, void *context);

#endif
