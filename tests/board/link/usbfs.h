/* The kernel's side of /dev/bus/usb/BBB/DDD, for one device from its plugging to its unplugging. */
#ifndef TESTS_BOARD_LINK_USBFS_H
#define TESTS_BOARD_LINK_USBFS_H

#include "tests/board/link/link.h"
#include "tests/board/link/usb_device.h"

struct usbfs;

struct usbfs *usbfs_new(const char *testbed, const char *node, const struct usb_device *device,
                        struct link *link);
/* Completes the IN transfers for which the device now has data. */
void usbfs_poll(struct usbfs *usbfs);
/* Fails all transfers and removes the node. Programs that hold it open get ENODEV. */
void usbfs_disconnect(struct usbfs *usbfs);
bool usbfs_in_use(const struct usbfs *usbfs);
void usbfs_free(struct usbfs *usbfs);

#endif
