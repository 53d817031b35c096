/*
 * The probe as capture sees it. Capture runs on a thread of its own, so that it can be written as
 * plain sequences and may wait for the disk; each call here hands one operation to the loop and
 * waits for its end.
 */
#ifndef DAEMON_CAPTURE_LINK_H
#define DAEMON_CAPTURE_LINK_H

#include "probe/probe.h"

struct link;

/* These two run on the loop's thread. `options` must outlive the link, which is freed closed. */
struct link *link_new(uv_loop_t *loop, const struct probe_options *options);
void link_free(struct link *link);

/* How many operations have ended; for the loop's thread, to see that capture is alive. */
unsigned link_operations(const struct link *link);

/* Opening an open link and closing a closed one do nothing. Errors are of PROBE_ERROR. */
bool link_open(struct link *link, GError **error);
void link_close(struct link *link);

/* NULL while closed. */
const struct probe *link_probe(const struct link *link);

/* Whether the link, when last open, was to a RAM image and not to a running target. */
bool link_is_image(const struct link *link);

bool link_read(struct link *link, uint64_t address, void *bytes, size_t size, GError **error);
bool link_read_word(struct link *link, uint64_t address, uint32_t *word, GError **error);
bool link_write(struct link *link, uint64_t address, const void *bytes, size_t size,
                GError **error);

/* Has link_read() call `interlude` first, and between the parts of a long read. NULL ends that. */
void link_set_interlude(struct link *link, void (*interlude)(void *context), void *context);

/* Runs any other operation of the open probe: `start` is called on the loop's thread. */
typedef void (*link_operation)(struct probe *probe, void *argument, probe_done done, void *context);
bool link_call(struct link *link, link_operation start, void *argument, GError **error);

/* Clears an error that only says that the target refused the address, and says if it was one. */
bool link_forgive_fault(GError **error);

#endif
