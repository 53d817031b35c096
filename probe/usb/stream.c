#include "probe/usb/stream.h"

/*
 * Each receiver takes one packet, because many USB stacks send no empty packet to end a transfer
 * after a full one. Several are queued, to keep the bus busy.
 */
#define RECEIVERS 8u
#define SENDERS 2u

struct usb_stream {
    struct usb_link *link;
    usb_received *received;
    void *context;
    GPtrArray *transfers; /* those under way */
    unsigned sending;
    const char *failure; /* once set, nothing more is submitted */
    unsigned reports;    /* deferred, and still to come */

    probe_done stopped;
    void *stopped_context;
};

static void end_if_idle(struct usb_stream *stream)
{
    if (!stream->stopped || stream->transfers->len || stream->reports)
        return;
    probe_defer(usb_link_loop(stream->link), 0, stream->stopped, stream->stopped_context, NULL);
    g_ptr_array_unref(stream->transfers);
    g_free(stream);
}

static void report_failure(void *context, const GError *error)
{
    struct usb_stream *stream = context;
    stream->reports--;
    if (stream->stopped)
        end_if_idle(stream);
    else
        stream->received(stream->context, NULL, 0, g_error_copy(error));
}

static void fail_stream(struct usb_stream *stream, const char *cause)
{
    if (stream->failure)
        return;
    stream->failure = cause;
    stream->reports++;
    probe_defer(usb_link_loop(stream->link), 0, report_failure, stream,
                usb_link_lost(stream->link, cause));
}

static void transferred(struct libusb_transfer *transfer);

/* Takes `bytes`. */
static bool submit(struct usb_stream *stream, uint8_t endpoint, void *bytes, size_t size)
{
    const char *refusal = NULL;
    struct libusb_transfer *transfer = usb_link_submit(
        stream->link, (struct usb_part){endpoint, bytes, size}, 0, transferred, stream, &refusal);
    if (transfer) {
        g_ptr_array_add(stream->transfers, transfer);
    } else {
        g_free(bytes);
        fail_stream(stream, refusal);
    }
    return transfer;
}

static void add_receiver(struct usb_stream *stream)
{
    const struct usb_endpoints *endpoints = &usb_link_probe(stream->link)->endpoints;
    if (!stream->failure)
        submit(stream, endpoints->in, g_malloc(endpoints->packet_size), endpoints->packet_size);
}

static void transferred(struct libusb_transfer *transfer)
{
    struct usb_stream *stream = transfer->user_data;
    g_autofree uint8_t *bytes = transfer->buffer;
    g_ptr_array_remove_fast(stream->transfers, transfer);
    const char *failure = usb_link_failure(stream->link, transfer);
    if (stream->stopped) {
        end_if_idle(stream);
    } else if (failure) {
        fail_stream(stream, failure);
    } else if (transfer->endpoint & LIBUSB_ENDPOINT_IN) {
        add_receiver(stream);
        stream->received(stream->context, bytes, (size_t)transfer->actual_length, NULL);
    } else {
        stream->sending--;
    }
}

struct usb_stream *usb_stream_start(struct usb_link *link, usb_received *received, void *context)
{
    struct usb_stream *stream = g_new(struct usb_stream, 1);
    *stream = (struct usb_stream){link, received, context, .transfers = g_ptr_array_new()};
    for (unsigned i = 0; i < RECEIVERS; i++)
        add_receiver(stream);
    return stream;
}

void usb_stream_send(struct usb_stream *stream, const uint8_t *bytes, size_t size)
{
    uint8_t endpoint = usb_link_probe(stream->link)->endpoints.out;
    if (!stream->failure && stream->sending < SENDERS)
        stream->sending += submit(stream, endpoint, g_memdup2(bytes, size), size);
}

void usb_stream_stop(struct usb_stream *stream, probe_done done, void *context)
{
    stream->stopped = done;
    stream->stopped_context = context;
    for (unsigned i = 0; i < stream->transfers->len; i++)
        libusb_cancel_transfer(stream->transfers->pdata[i]);
    end_if_idle(stream);
}
