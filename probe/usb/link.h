/* Bulk transfers to one USB device, on a libuv loop. Knows nothing of what they hold. */
#ifndef PROBE_USB_LINK_H
#define PROBE_USB_LINK_H

#include "probe/usb/survey.h"

struct usb_link;

/*
 * Selects a device as usb_survey_select() does, claims it and drops stale replies. Close the link
 * whether or not that succeeds.
 */
struct usb_link *usb_link_open(uv_loop_t *loop, const struct usb_family *family,
                               const char *selector, probe_done done, void *context);
/* NULL unless the link has opened. */
const struct usb_probe *usb_link_probe(const struct usb_link *link);

struct usb_part {
    uint8_t endpoint; /* its top bit gives the direction */
    void *bytes;
    size_t size; /* 0 to leave the part out */
};

/* `received` counts the bytes of the last part. Takes `error`, a PROBE_ERROR_LOST or NULL. */
typedef void usb_exchanged(void *context, size_t received, GError *error);

/* Queues both parts, of which one at least has a size. Several exchanges may be under way. */
void usb_link_exchange(struct usb_link *link, struct usb_part first, struct usb_part second,
                       unsigned limit_ms, usb_exchanged *exchanged, void *context);

/* For other kinds of exchange. A transfer frees itself after `ended`; a limit of 0 is none. */
struct libusb_transfer *usb_link_submit(struct usb_link *link, struct usb_part part,
                                        unsigned limit_ms, libusb_transfer_cb_fn ended,
                                        void *context, const char **refusal);
/* NULL for a transfer that ended well. This and `refusal` are causes for usb_link_lost(). */
const char *usb_link_failure(struct usb_link *link, const struct libusb_transfer *transfer);
GError *usb_link_lost(const struct usb_link *link, const char *cause);
uv_loop_t *usb_link_loop(const struct usb_link *link);

/*
 * For when the first exchange has failed: a program that died may have left the device at work on
 * a reply, or out of step. Opens the link anew, as usb_link_open() does: once waiting longer for
 * stale replies, and once after a USB reset. False when both are used up.
 */
bool usb_link_reopen(struct usb_link *link, probe_done done, void *context);
/* No exchange may be under way. Frees the link. */
void usb_link_close(struct usb_link *link, probe_done done, void *context);

#endif
