/* Reading the counters straight from memory, with no help from the target. */
#ifndef DAEMON_CAPTURE_PLAIN_READ_H
#define DAEMON_CAPTURE_PLAIN_READ_H

#include "daemon/capture/link.h"
#include "daemon/store/snapshot.h"

/* Appends one read of a range of the image that lies within one region. */
bool plain_read_range(struct link *link, const struct layout *layout, uint32_t offset,
                      uint32_t size, struct snapshot *snapshot, GError **error);

/*
 * Starts `snapshot` anew with one pass over every region, so that its bytes are an image. Reads
 * again until each word agrees with `known`, the boot's last image, or with the pass before.
 */
bool plain_read(struct link *link, const struct layout *layout, const uint8_t *known,
                struct snapshot *snapshot, GError **error);

#endif
