#include "tests/board/link/usb_bus.h"

#include "tests/board/link/usbfs.h"

#include <umockdev.h>

#define LAST_DEVICE_NUMBER 127

struct usb_port {
    struct usb_device device;
    unsigned number;
    struct usbfs *usbfs; /* NULL while unplugged */
    char *sysfs_path;
};

struct usb_bus {
    struct link *link;
    UMockdevTestbed *testbed;
    char *root;
    GPtrArray *ports;
    GQueue unplugged; /* of struct usbfs, which programs may still hold open */
    unsigned pluggings;
};

static void put_file(const char *folder, const char *name, const char *text)
{
    g_autofree char *file = g_build_filename(folder, name, NULL);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

/* With its last device, umockdev would remove the folders that libusb needs in order to start. */
static void keep_folders(const struct usb_bus *bus)
{
    static const char *const folders[] = {"sys/bus/usb/devices", "dev/bus/usb/001"};
    for (unsigned i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_build_filename(bus->root, folders[i], NULL);
        put_file(folder, ".keep", "");
    }
}

struct usb_bus *usb_bus_new(struct link *link)
{
    struct usb_bus *bus = g_new0(struct usb_bus, 1);
    bus->link = link;
    bus->testbed = umockdev_testbed_new();
    bus->root = umockdev_testbed_get_root_dir(bus->testbed);
    bus->ports = g_ptr_array_new_with_free_func(g_free);
    keep_folders(bus);
    return bus;
}

const char *usb_bus_testbed(const struct usb_bus *bus)
{
    return bus->root;
}

/* This call, unlike the others that add a device, takes binary attributes before it tells udev. */
static void add_to_sysfs(struct usb_bus *bus, struct usb_port *port, const char *node,
                         unsigned number)
{
    const struct usb_identity *identity = &port->device.identity;
    port->sysfs_path = g_strdup_printf("/sys/devices/usb1/1-%u", port->number);
    g_autoptr(GString) record = g_string_new(NULL);
    g_string_printf(record,
                    "P: %s\nE: SUBSYSTEM=usb\nE: DEVTYPE=usb_device\nE: DEVNAME=%s\n"
                    "E: BUSNUM=001\nE: DEVNUM=%03u\nA: busnum=1\\n\nA: devnum=%u\\n\n"
                    "A: speed=%u\\n\nA: bConfigurationValue=1\\n\nA: idVendor=%04x\\n\n"
                    "A: idProduct=%04x\\n\nA: manufacturer=%s\\n\nA: product=%s\\n\n"
                    "A: serial=%s\\n\nH: descriptors=",
                    port->sysfs_path + strlen("/sys"), node, number, number,
                    identity->high_speed ? 480 : 12, identity->vendor, identity->product,
                    identity->manufacturer, identity->name, identity->serial);
    g_autoptr(GByteArray) descriptors = usb_descriptors(identity);
    for (unsigned i = 0; i < descriptors->len; i++)
        g_string_append_printf(record, "%02X", descriptors->data[i]);
    g_string_append_c(record, '\n');
    g_autoptr(GError) error = NULL;
    if (!umockdev_testbed_add_from_string(bus->testbed, record->str, &error))
        g_error("umockdev: %s", error->message);
}

/* Programs read it from sysfs, which needs no permission and sends the device nothing. */
static void name_interface(const struct usb_bus *bus, const struct usb_port *port)
{
    g_autofree char *folder =
        g_strdup_printf("%s/sys/bus/usb/devices/1-%u:1.0", bus->root, port->number);
    put_file(folder, "interface", port->device.identity.interface);
}

static void plug(struct usb_bus *bus, struct usb_port *port)
{
    unsigned number = 2 + bus->pluggings++ % (LAST_DEVICE_NUMBER - 1);
    g_autofree char *node = g_strdup_printf("/dev/bus/usb/001/%03u", number);
    port->device.ops->reset(port->device.context, USB_PLUGGED_IN);
    port->usbfs = usbfs_new(bus->root, node, &port->device, bus->link);
    name_interface(bus, port);
    add_to_sysfs(bus, port, node, number);
}

static void unplug(struct usb_bus *bus, struct usb_port *port)
{
    /* The newest stay, for a program that has opened one and is yet to be accepted. */
    while (bus->unplugged.length > 4 && !usbfs_in_use(g_queue_peek_head(&bus->unplugged)))
        usbfs_free(g_queue_pop_head(&bus->unplugged));
    usbfs_disconnect(port->usbfs);
    g_queue_push_tail(&bus->unplugged, g_steal_pointer(&port->usbfs));
    umockdev_testbed_uevent(bus->testbed, port->sysfs_path, "remove");
    umockdev_testbed_remove_device(bus->testbed, port->sysfs_path);
    g_clear_pointer(&port->sysfs_path, g_free);
}

void usb_bus_add(struct usb_bus *bus, struct usb_device device)
{
    struct usb_port *port = g_new(struct usb_port, 1);
    *port = (struct usb_port){device, .number = bus->ports->len + 1};
    g_ptr_array_add(bus->ports, port);
    plug(bus, port);
}

void usb_bus_set_plugged(struct usb_bus *bus, bool plugged)
{
    for (unsigned i = 0; i < bus->ports->len; i++) {
        struct usb_port *port = bus->ports->pdata[i];
        if (plugged && !port->usbfs)
            plug(bus, port);
        else if (!plugged && port->usbfs)
            unplug(bus, port);
    }
}

void usb_bus_poll(struct usb_bus *bus)
{
    for (unsigned i = 0; i < bus->ports->len; i++) {
        struct usb_port *port = bus->ports->pdata[i];
        if (port->usbfs)
            usbfs_poll(port->usbfs);
    }
}

void usb_bus_free(struct usb_bus *bus)
{
    usb_bus_set_plugged(bus, false);
    while (bus->unplugged.length)
        usbfs_free(g_queue_pop_head(&bus->unplugged));
    for (unsigned i = 0; i < bus->ports->len; i++) {
        struct usb_port *port = bus->ports->pdata[i];
        port->device.ops->free(port->device.context);
    }
    g_ptr_array_unref(bus->ports);
    g_object_unref(bus->testbed);
    g_free(bus->root);
    g_free(bus);
}
