#include "tests/board/plugs.h"

#include "daemon/error.h"
#include "tests/board/link/cmsis_dap.h"
#include "tests/board/link/own_usb.h"
#include "tests/board/link/stlink.h"

bool plugs_add_probe(struct call *call)
{
    struct rig *rig = call->rig;
    struct usb_device device;
    if (!stlink_new(call->words[0], call->words[1], &rig->link, &device) &&
        !cmsis_dap_new(call->words[0], call->words[1], &rig->link, &device) &&
        !own_usb_new(call->words[0], call->words[1], rig->own_port, &device))
        return fail(call->error, "there is no probe model %s", call->words[0]);
    usb_bus_add(rig->bus, device);
    return true;
}

bool plugs_add_serial(struct call *call)
{
    struct rig *rig = call->rig;
    if (rig->serial)
        return fail(call->error, "the board has its serial port already");
    rig->serial = own_serial_new(rig->own_port, call->words[0]);
    return own_serial_set_plugged(rig->serial, true, call->error);
}

bool plugs_set_noise(struct call *call)
{
    own_port_set_noise(call->rig->own_port, (uint32_t)MIN(call->numbers[0], INT32_MAX));
    return true;
}

static bool set_plugged(struct call *call, bool plugged)
{
    usb_bus_set_plugged(call->rig->bus, plugged);
    return !call->rig->serial || own_serial_set_plugged(call->rig->serial, plugged, call->error);
}

bool plugs_unplug(struct call *call)
{
    return set_plugged(call, false);
}

bool plugs_replug(struct call *call)
{
    return set_plugged(call, true);
}

void plugs_poll(struct rig *rig)
{
    own_port_flush(rig->own_port);
    usb_bus_poll(rig->bus);
}
