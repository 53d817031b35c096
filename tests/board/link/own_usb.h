/* The board's own USB device: a vendor interface that firmware serves through the own port. */
#ifndef TESTS_BOARD_LINK_OWN_USB_H
#define TESTS_BOARD_LINK_OWN_USB_H

#include "tests/board/link/own_port.h"
#include "tests/board/link/usb_device.h"

/* False unless `model` is "usb", or "usb-unnamed", whose interface lacks profd's name. */
bool own_usb_new(const char *model, const char *serial, struct own_port *port,
                 struct usb_device *device);

#endif
