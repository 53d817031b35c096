/* Appending events to a boot. */
#ifndef DAEMON_STORE_EVENT_WRITER_H
#define DAEMON_STORE_EVENT_WRITER_H

#include "daemon/store/store.h"
#include "daemon/trace/event.h"

/*
 * Writes one stream: events whose ticks come from one unbroken clock. A boot may have several;
 * start another after attaching again. After any failure, free the writer.
 */
struct event_writer;

struct stream_origin {
    int64_t boot;               /* as boot_writer_boot() gives it, so not 0 */
    const struct firmware *elf; /* tells which functions are interrupt handlers; may be NULL */
    uint64_t ticks_per_second;  /* as the firmware or the user states it; 0 if nobody does */
};

/* The stream enters the store with its first flush. Nothing in `origin` need outlive the call. */
struct event_writer *event_writer_new(struct store *store, const struct stream_origin *origin);

/* Drops what was not flushed. */
void event_writer_free(struct event_writer *writer);
typedef struct event_writer EventWriter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventWriter, event_writer_free)

/*
 * In the order in which they happened. An event whose ticks are below those of the one before gets
 * that one's, so a loss may leave its ticks at 0. Writes to the store whenever a chunk is full.
 */
bool event_writer_append(struct event_writer *writer, const struct event *events, size_t count,
                         GError **error);

/* As above, for under CHUNK_MAX_EVENTS. They enter the store at one instant with `receipt`. */
bool event_writer_append_batch(struct event_writer *writer, const struct event *events,
                               size_t count, struct ring_receipt receipt, GError **error);

/* The newest that has an owner; all zero if there is none. */
bool store_last_receipt(struct store *store, struct ring_receipt *receipt, GError **error);

/*
 * Anchors then show only a lower bound of the rate. `firmware_hz` is the rate as the firmware has
 * it now, or 0. It counts if no rate was stated.
 */
void event_writer_clock_stops(struct event_writer *writer, uint32_t firmware_hz);

/* Give one with every read of the board's clock, in order: a flush keeps the best and last. */
void event_writer_anchor(struct event_writer *writer, const struct clock_anchor *anchor);

/* Stores all that is pending. Call it with each snapshot, and at the end. */
bool event_writer_flush(struct event_writer *writer, GError **error);

#endif
