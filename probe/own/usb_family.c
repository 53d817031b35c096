#include "probe/own/usb_family.h"

#define MARKER "profd"
#define PACKET_SIZE_MASK 0x7ffu

/* False unless it is a vendor's interface of exactly one bulk endpoint each way. */
static bool find_endpoints(const struct libusb_interface *settings, struct usb_endpoints *found)
{
    const struct libusb_interface_descriptor *interface = settings->altsetting;
    if (!settings->num_altsetting || interface->bInterfaceClass != LIBUSB_CLASS_VENDOR_SPEC ||
        interface->bNumEndpoints != 2)
        return false;
    *found = (struct usb_endpoints){.interface = interface->bInterfaceNumber};
    for (int i = 0; i < interface->bNumEndpoints; i++) {
        const struct libusb_endpoint_descriptor *endpoint = &interface->endpoint[i];
        if (usb_endpoint_is_bulk(endpoint, LIBUSB_ENDPOINT_OUT))
            found->out = endpoint->bEndpointAddress;
        if (usb_endpoint_is_bulk(endpoint, LIBUSB_ENDPOINT_IN)) {
            found->in = endpoint->bEndpointAddress;
            found->packet_size = endpoint->wMaxPacketSize & PACKET_SIZE_MASK;
        }
    }
    return found->out && found->packet_size;
}

/* Takes the interface with the marker. Without one, returns how many others have the shape. */
static unsigned find_interface(struct usb_probe *probe, bool *marked)
{
    struct libusb_config_descriptor *configuration;
    *marked = false;
    if (libusb_get_active_config_descriptor(probe->device, &configuration) != 0)
        return 0;
    unsigned shaped = 0;
    for (int i = 0; i < configuration->bNumInterfaces && !*marked; i++) {
        struct usb_endpoints endpoints;
        if (!find_endpoints(&configuration->interface[i], &endpoints))
            continue;
        g_autofree char *name = usb_interface_name(probe, configuration, endpoints.interface);
        *marked = g_str_equal(name, MARKER);
        probe->endpoints = endpoints;
        shaped++;
    }
    libusb_free_config_descriptor(configuration);
    return shaped;
}

static void name_model(struct usb_probe *probe)
{
    g_autofree char *product = usb_probe_attribute(probe, "/product");
    probe->model = probe_excerpt(*product ? product : "board");
}

static bool recognise_by_marker(struct usb_probe *probe)
{
    bool marked = false;
    find_interface(probe, &marked);
    if (marked)
        name_model(probe);
    return marked;
}

const struct usb_family own_usb_family = {"usb", "board with a USB interface named " MARKER,
                                          recognise_by_marker};

static bool is_debug_probe(struct usb_probe *probe)
{
    for (const struct usb_family *const *family = usb_debug_families; *family; family++)
        if ((*family)->recognise(probe))
            return true;
    return false;
}

static bool recognise_by_id(struct usb_probe *probe)
{
    const struct named_family *named = (const struct named_family *)probe->family;
    if (probe->descriptor.idVendor != named->vendor ||
        probe->descriptor.idProduct != named->product)
        return false;
    bool marked = false;
    unsigned shaped = find_interface(probe, &marked);
    if (!marked && is_debug_probe(probe)) {
        probe->unsupported = "is a debug probe; `profd probes` shows what to give --probe for it";
        return true;
    }
    name_model(probe);
    if (!marked && shaped == 0)
        probe->unsupported = "has no vendor interface with one bulk endpoint each way; if it "
                             "speaks CDC-ACM, use --probe serial:DEVICE";
    else if (!marked && shaped > 1)
        probe->unsupported = "has several vendor interfaces; name the agent's \"" MARKER "\"";
    return true;
}

bool named_family_parse(struct named_family *named, const char *argument, const char **selector)
{
    if (!g_regex_match_simple("^(0x)?[0-9a-f]{1,4}:(0x)?[0-9a-f]{1,4}(:|\\z)", argument,
                              G_REGEX_CASELESS, 0))
        return false;
    char *end = NULL;
    named->vendor = (uint16_t)g_ascii_strtoull(argument, &end, 16);
    named->product = (uint16_t)g_ascii_strtoull(end + 1, &end, 16);
    *selector = *end ? end + 1 : NULL;
    g_snprintf(named->kind, sizeof named->kind, "usb:%04x:%04x", named->vendor, named->product);
    g_snprintf(named->title, sizeof named->title, "device with the USB ID %04x:%04x", named->vendor,
               named->product);
    named->family = (struct usb_family){named->kind, named->title, recognise_by_id};
    return true;
}
