#include "daemon/capture/reader.h"

#include "daemon/capture/drift.h"
#include "daemon/capture/errors.h"
#include "daemon/capture/plain_read.h"
#include "daemon/store/changes.h"

static bool read_range(void *context, uint32_t offset, uint32_t size, struct snapshot *snapshot,
                       GError **error)
{
    const struct reader *reader = context;
    return plain_read_range(reader->link, &reader->target->layout, offset, size, snapshot, error);
}

static bool read_plainly(struct reader *reader, const uint8_t *known, bool thorough,
                         struct snapshot *snapshot, bool *current, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const struct layout *layout = &reader->target->layout;
    /* Later reads would hide a pass that fell, and it would be stored with them. */
    bool read = plain_read(reader->link, layout, known, snapshot, &cause) &&
                (drift_fall(layout, known, snapshot->bytes->data) != FALL_NONE ||
                 second_reads_take(reader->second_reads, (struct range_reader){read_range, reader},
                                   known, thorough, snapshot, &cause));
    /* What other firmware keeps at these addresses is no fault of the link. */
    if ((read || cause->domain == CAPTURE_ERROR) &&
        (!target_confirm(reader->target, reader->link, current, error) || !*current))
        return !*error;
    if (!read)
        g_propagate_error(error, g_steal_pointer(&cause));
    return read;
}

/* A second round costs little, and shows whether the firmware is at rest. */
static enum packed_outcome read_packed(const struct reader *reader, const uint8_t *known,
                                       bool thorough, struct snapshot *snapshot, GError **error)
{
    enum packed_outcome outcome = mailbox_read(reader->mailbox, known, snapshot, error);
    if (outcome != PACKED_READ || !thorough)
        return outcome;
    uint32_t size = reader->target->layout.size;
    g_autofree uint8_t *image = g_memdup2(known, size);
    snapshot_apply(snapshot, image);
    g_autoptr(Snapshot) second = snapshot_new();
    outcome = mailbox_read(reader->mailbox, image, second, error);
    if (outcome == PACKED_READ &&
        snapshot->bytes->len + second->bytes->len <= (uint64_t)size * CHANGES_MAX_PASSES)
        snapshot_join(snapshot, second);
    return outcome == PACKED_LINK_FAILED ? outcome : PACKED_READ;
}

bool reader_read(struct reader *reader, const uint8_t *known, bool thorough,
                 struct snapshot *snapshot, bool *current, GError **error)
{
    enum packed_outcome outcome =
        reader->mailbox ? read_packed(reader, known, thorough, snapshot, error) : PACKED_NOT_READ;
    *current = outcome == PACKED_READ;
    return outcome != PACKED_LINK_FAILED &&
           (*current || read_plainly(reader, known, thorough, snapshot, current, error));
}

void reader_clear(struct reader *reader)
{
    g_clear_pointer(&reader->mailbox, mailbox_free);
    g_clear_pointer(&reader->second_reads, second_reads_free);
}
