/* A USB bus in a umockdev testbed: sysfs entries, device numbers and hotplug events. */
#ifndef TESTS_BOARD_LINK_USB_BUS_H
#define TESTS_BOARD_LINK_USB_BUS_H

#include "tests/board/link/link.h"
#include "tests/board/link/usb_device.h"

struct usb_bus;

/* Sets UMOCKDEV_DIR. This process must run with umockdev's library preloaded. */
struct usb_bus *usb_bus_new(struct link *link);
void usb_bus_free(struct usb_bus *bus);
const char *usb_bus_testbed(const struct usb_bus *bus);

/* Takes over the device and plugs it into the next port. */
void usb_bus_add(struct usb_bus *bus, struct usb_device device);
/* Every device at once. Each plugging gives a new device number. */
void usb_bus_set_plugged(struct usb_bus *bus, bool plugged);
/* Call when the core has run, since devices may have new data. */
void usb_bus_poll(struct usb_bus *bus);

#endif
