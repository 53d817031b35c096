/* CMSIS-DAP probes have no common vendor. They say what they are in their USB strings. */
#include "probe/usb/survey.h"

enum {
    DEFAULT_CLOCK_KHZ = 4000
};

static bool has_version_2_shape(const struct libusb_interface_descriptor *interface)
{
    return interface->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC &&
           interface->bNumEndpoints >= 2 &&
           usb_endpoint_is_bulk(&interface->endpoint[0], LIBUSB_ENDPOINT_OUT) &&
           usb_endpoint_is_bulk(&interface->endpoint[1], LIBUSB_ENDPOINT_IN);
}

/* An interface that has the name is preferred to one that only has the shape. */
static bool find_interface(struct usb_probe *probe, bool *named)
{
    struct libusb_config_descriptor *configuration;
    if (libusb_get_config_descriptor(probe->device, 0, &configuration) != 0)
        return false;
    bool found = false;
    for (int i = 0; i < configuration->bNumInterfaces; i++) {
        if (!configuration->interface[i].num_altsetting)
            continue;
        const struct libusb_interface_descriptor *interface =
            configuration->interface[i].altsetting;
        g_autofree char *name =
            usb_interface_name(probe, configuration, interface->bInterfaceNumber);
        bool has_name = strstr(name, "CMSIS-DAP");
        *named |= has_name;
        if (has_version_2_shape(interface) &&
            (has_name ||
             (!found && !interface->bInterfaceSubClass && !interface->bInterfaceProtocol))) {
            found = true;
            probe->endpoints = (struct usb_endpoints){
                .interface = interface->bInterfaceNumber,
                .out = interface->endpoint[0].bEndpointAddress,
                .in = interface->endpoint[1].bEndpointAddress,
                .packet_size = interface->endpoint[1].wMaxPacketSize,
            };
        }
    }
    libusb_free_config_descriptor(configuration);
    return found;
}

static bool recognise(struct usb_probe *probe)
{
    g_autofree char *product = usb_probe_attribute(probe, "/product");
    bool named = strstr(product, "CMSIS-DAP");
    bool version_2 = find_interface(probe, &named);
    if (!named)
        return false;
    probe->model = probe_excerpt(*product ? product : "CMSIS-DAP probe");
    probe->default_clock_khz = DEFAULT_CLOCK_KHZ;
    if (!version_2)
        probe->unsupported = "speaks only CMSIS-DAP v1 (HID); use it through --probe openocd";
    return true;
}

const struct usb_family cmsis_dap_family = {"cmsis-dap", "CMSIS-DAP probe", recognise};
