#include "daemon/store/snapshot.h"

struct snapshot *snapshot_new(void)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);
    snapshot->reads = g_array_new(false, false, sizeof(struct snapshot_read));
    snapshot->bytes = g_byte_array_new();
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    g_array_unref(snapshot->reads);
    g_byte_array_unref(snapshot->bytes);
    g_free(snapshot);
}

void snapshot_clear(struct snapshot *snapshot)
{
    g_array_set_size(snapshot->reads, 0);
    g_byte_array_set_size(snapshot->bytes, 0);
}

uint8_t *snapshot_append(struct snapshot *snapshot, struct snapshot_read read)
{
    read.position = snapshot->bytes->len;
    g_array_append_val(snapshot->reads, read);
    g_byte_array_set_size(snapshot->bytes, snapshot->bytes->len + read.size);
    return snapshot->bytes->data + read.position;
}

void snapshot_apply(const struct snapshot *snapshot, uint8_t *image)
{
    for (unsigned i = 0; i < snapshot->reads->len; i++) {
        const struct snapshot_read *read = &g_array_index(snapshot->reads, struct snapshot_read, i);
        memcpy(image + read->offset, snapshot->bytes->data + read->position, read->size);
    }
}

void snapshot_join(struct snapshot *snapshot, const struct snapshot *later)
{
    for (unsigned i = 0; i < later->reads->len; i++) {
        struct snapshot_read read = g_array_index(later->reads, struct snapshot_read, i);
        int64_t delay_us = later->time_us - snapshot->time_us + read.delay_us;
        read.delay_us = (uint32_t)CLAMP(delay_us, 0, UINT32_MAX);
        memcpy(snapshot_append(snapshot, read), later->bytes->data + read.position, read.size);
    }
}
