#include "daemon/capture/plain_read.h"

#include "daemon/capture/drift.h"
#include "daemon/capture/errors.h"
#include "daemon/capture/sleep.h"

#define MAX_PASSES 4

bool plain_read_range(struct link *link, const struct layout *layout, uint32_t offset,
                      uint32_t size, struct snapshot *snapshot, GError **error)
{
    const struct region *region = layout_region_at(layout, offset);
    uint32_t present = MIN(size, region->offset + region->size - offset);
    uint8_t *bytes =
        snapshot_append(snapshot, (struct snapshot_read){.offset = offset, .size = size});
    memset(bytes + present, 0, size - present);
    if (!link_read(link, region->address + (offset - region->offset), bytes, present, error))
        return false;
    int64_t delay_us = g_get_real_time() - snapshot->time_us;
    g_array_index(snapshot->reads, struct snapshot_read, snapshot->reads->len - 1).delay_us =
        (uint32_t)CLAMP(delay_us, 0, UINT32_MAX);
    return true;
}

static bool read_regions(struct link *link, const struct layout *layout, struct snapshot *snapshot,
                         GError **error)
{
    snapshot_clear(snapshot);
    snapshot->time_us = g_get_real_time();
    for (unsigned i = 0; i < layout->count; i++) {
        const struct region *region = &layout->regions[i];
        if (!plain_read_range(link, layout, region->offset, (region->size + 7) & ~7u, snapshot,
                              error))
            return false;
    }
    return true;
}

bool plain_read(struct link *link, const struct layout *layout, const uint8_t *known,
                struct snapshot *snapshot, GError **error)
{
    g_autofree uint8_t *recent = NULL;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        if (!read_regions(link, layout, snapshot, error))
            return false;
        if (!drift_is_suspect(layout, known, recent, snapshot->bytes->data))
            return true;
        g_free(recent);
        recent = g_memdup2(snapshot->bytes->data, layout->size);
    }
    g_set_error(error, CAPTURE_ERROR, CAPTURE_ERROR_NOT_READY,
                "the counters read differently each time; " SLEEP_CURE);
    return false;
}
