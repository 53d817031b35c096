#include "tests/board/link/usb_device.h"

#include <linux/usb/ch9.h>

#define WORD(value) (uint8_t)(value), (uint8_t)((value) >> 8)
#define APPEND(array, ...)                                                                         \
    g_byte_array_append(array, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

#define US_ENGLISH 0x0409

unsigned usb_packet_size(const struct usb_identity *identity)
{
    return identity->high_speed ? 512 : 64;
}

GByteArray *usb_descriptors(const struct usb_identity *identity)
{
    uint8_t count = (uint8_t)strnlen((const char *)identity->endpoints, sizeof identity->endpoints);
    unsigned total = USB_DT_CONFIG_SIZE + USB_DT_INTERFACE_SIZE + count * 1U * USB_DT_ENDPOINT_SIZE;
    GByteArray *all = g_byte_array_new();
    APPEND(all, USB_DT_DEVICE_SIZE, USB_DT_DEVICE, WORD(0x0200), 0, 0, 0, 64,
           WORD(identity->vendor), WORD(identity->product), WORD(identity->release), 1, 2, 3, 1);
    APPEND(all, USB_DT_CONFIG_SIZE, USB_DT_CONFIG, WORD(total), 1, 1, 0, USB_CONFIG_ATT_ONE, 50);
    APPEND(all, USB_DT_INTERFACE_SIZE, USB_DT_INTERFACE, 0, 0, count, USB_CLASS_VENDOR_SPEC,
           identity->subclass, identity->protocol, 4);
    for (unsigned i = 0; i < count; i++)
        APPEND(all, USB_DT_ENDPOINT_SIZE, USB_DT_ENDPOINT, identity->endpoints[i],
               USB_ENDPOINT_XFER_BULK, WORD(usb_packet_size(identity)), 0);
    return all;
}

static GByteArray *string_descriptor(const struct usb_identity *identity, unsigned index)
{
    if (index == 0)
        return APPEND(g_byte_array_new(), 4, USB_DT_STRING, WORD(US_ENGLISH));
    const char *strings[] = {identity->manufacturer, identity->name, identity->serial,
                             identity->interface};
    if (index > G_N_ELEMENTS(strings))
        return NULL;
    GByteArray *descriptor = APPEND(g_byte_array_new(), 0, USB_DT_STRING);
    const char *string = strings[index - 1];
    if (index == 3 && identity->binary_serial) {
        for (; string[0] && string[1]; string += 2)
            APPEND(
                descriptor,
                (uint8_t)(g_ascii_xdigit_value(string[0]) * 16 + g_ascii_xdigit_value(string[1])),
                0);
    } else {
        for (; *string; string++)
            APPEND(descriptor, (uint8_t)*string, 0);
    }
    descriptor->data[0] = (uint8_t)descriptor->len;
    return descriptor;
}

GByteArray *usb_control(const struct usb_identity *identity, const uint8_t setup[8])
{
    if ((setup[0] & ~USB_RECIP_MASK) != (USB_DIR_IN | USB_TYPE_STANDARD))
        return NULL;
    if (setup[1] == USB_REQ_GET_STATUS)
        return APPEND(g_byte_array_new(), 0, 0);
    if (setup[1] == USB_REQ_GET_CONFIGURATION)
        return APPEND(g_byte_array_new(), 1);
    if (setup[1] != USB_REQ_GET_DESCRIPTOR)
        return NULL;
    switch (setup[3]) {
    case USB_DT_DEVICE:
        return g_byte_array_set_size(usb_descriptors(identity), USB_DT_DEVICE_SIZE);
    case USB_DT_CONFIG:
        return g_byte_array_remove_range(usb_descriptors(identity), 0, USB_DT_DEVICE_SIZE);
    case USB_DT_STRING:
        return string_descriptor(identity, setup[2]);
    default:
        return NULL;
    }
}
