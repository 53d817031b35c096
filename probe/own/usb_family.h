/* Which USB interface is a board's own link. Nothing here opens a device. */
#ifndef PROBE_OWN_USB_FAMILY_H
#define PROBE_OWN_USB_FAMILY_H

#include "probe/usb/survey.h"

/* Devices with a vendor interface whose string is "profd". */
extern const struct usb_family own_usb_family;

/* The devices that the user has named by their ID. These need no such string. */
struct named_family {
    struct usb_family family;
    uint16_t vendor;
    uint16_t product;
    char kind[16];
    char title[48];
};

/*
 * False unless `argument` is VID:PID, perhaps followed by a colon and a selector. `selector` points
 * into it, or is NULL.
 */
bool named_family_parse(struct named_family *named, const char *argument, const char **selector);

#endif
