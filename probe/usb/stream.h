/* A pair of bulk endpoints as two streams of bytes, with no boundaries and no time limits. */
#ifndef PROBE_USB_STREAM_H
#define PROBE_USB_STREAM_H

#include "probe/usb/link.h"

/* Takes `error`, a PROBE_ERROR_LOST or NULL. Never called inside the functions below. */
typedef void usb_received(void *context, const uint8_t *bytes, size_t size, GError *error);

/* `link` is open, and outlives the stream. */
struct usb_stream *usb_stream_start(struct usb_link *link, usb_received *received, void *context);

/* Drops the bytes if the device has left too many earlier ones untaken. */
void usb_stream_send(struct usb_stream *stream, const uint8_t *bytes, size_t size);

/* Frees the stream. Nothing more is received. */
void usb_stream_stop(struct usb_stream *stream, probe_done done, void *context);

#endif
