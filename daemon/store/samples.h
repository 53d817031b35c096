/* PC samples. Each snapshot has those that were taken since the one before it. */
#ifndef DAEMON_STORE_SAMPLES_H
#define DAEMON_STORE_SAMPLES_H

#include "daemon/store/window.h"

/* What the core gives when it is halted, in secure code or, on some chips, asleep. */
#define SAMPLE_NO_ADDRESS UINT32_MAX

/* `addresses` holds a uint32_t for each sample of those `duration_us`, and gets sorted. */
bool store_add_samples(struct store *store, int64_t boot, int64_t snapshot, int64_t duration_us,
                       GArray *addresses, GError **error);

struct sampled_address {
    uint32_t address;
    uint64_t samples;
    double seconds; /* each sample stands for its share of the time in which it was taken */
};

/* Adds the window's samples to `sums`, of struct sampled_address by rising address. */
bool store_sum_samples(struct store *store, const struct window *window, GArray *sums,
                       GError **error);

/* Makes one row of the span's, which must have no snapshot left inside it. */
bool store_merge_samples(struct store *store, const struct span *span, GError **error);

#endif
