/* Attaching with an ST-Link. The steps run from the bottom of this file to the top. */
#include "probe/arm.h"
#include "probe/bytes.h"
#include "probe/stlink/session.h"

enum {
    ST_VENDOR = 0x0483,
    V2_CLOCK_KHZ = 1800,
    V3_CLOCK_KHZ = 8000
};

static bool recognise(struct usb_probe *probe)
{
    static const struct {
        uint16_t product;
        const char *model;
    } models[] = {
        {0x3744, "V1"}, {0x3748, "V2"}, {0x374A, "V2-1"}, {0x374B, "V2-1"}, {0x3752, "V2-1"},
        {0x374D, "V3"}, {0x374E, "V3"}, {0x374F, "V3"},   {0x3753, "V3"},   {0x3754, "V3"},
        {0x3755, "V3"}, {0x3757, "V3"}, {0x3742, "V2-1"},
    };
    for (size_t i = 0; probe->descriptor.idVendor == ST_VENDOR && i < G_N_ELEMENTS(models); i++) {
        if (models[i].product != probe->descriptor.idProduct)
            continue;
        const char *model = models[i].model;
        probe->model = g_strconcat("ST-Link ", model, NULL);
        probe->endpoints = g_str_equal(model, "V2")
                               ? (struct usb_endpoints){.out = 0x02, .in = 0x81, .trace = 0x83}
                               : (struct usb_endpoints){.out = 0x01, .in = 0x81, .trace = 0x82};
        probe->default_clock_khz = g_str_equal(model, "V3") ? V3_CLOCK_KHZ : V2_CLOCK_KHZ;
        if (g_str_equal(model, "V1"))
            probe->unsupported = "is too old for profd to drive; run OpenOCD on it, and join that "
                                 "with --probe openocd:localhost:6666";
        return true;
    }
    return false;
}

const struct usb_family stlink_family = {"stlink", "ST-Link", recognise};

static void refuse_firmware(struct stlink *stlink, const char *job)
{
    live_finish(&stlink->live, probe_error_new(PROBE_ERROR_UNSUPPORTED, "%s cannot %s; %s",
                                               stlink->live.probe.name, job, STLINK_UPDATE_ADVICE));
}

/* A core that could not be identified may have a data cache too. */
static void choose_attributes(struct stlink *stlink)
{
    bool identified = stlink_outcome_of(stlink->memory_status) == STLINK_OK;
    const struct arm_core *core = identified ? arm_core_of(load_le32(stlink->cpuid)) : NULL;
    bool capable = stlink_has(stlink->version, STLINK_ATTRIBUTES);
    if (capable && (!core || core->data_cache))
        stlink->csw = CSW_AHB_DEBUGGER | CSW_AHB_CACHEABLE;
    if (!stlink_has(stlink->version, STLINK_CROSS_BOUNDARIES))
        stlink->live.boundary = core ? core->increment_range : AP_INCREMENT_RANGE;
    stlink->attached = true;
    if (!capable && core && core->data_cache) {
        g_autofree char *job = g_strconcat("see into the data cache of a ", core->name, NULL);
        refuse_firmware(stlink, job);
    } else if (!capable && (!identified || !load_le32(stlink->cpuid))) {
        live_finish(&stlink->live, probe_error_new(PROBE_ERROR_UNAVAILABLE,
                                                   "cannot identify the core: " TARGET_REFUSED));
    } else {
        live_finish(&stlink->live, NULL);
    }
}

static void identify_core(struct stlink *stlink)
{
    stlink->live.chunk = (struct live_span){CORTEX_M_CPUID, stlink->cpuid, 4, false};
    stlink_move_chunk(stlink, choose_attributes);
}

static void open_access_port(struct stlink *stlink)
{
    stlink->port_open = stlink_has(stlink->version, STLINK_OPEN_ACCESS_PORT);
    if (stlink->port_open)
        stlink_send(stlink, stlink_open_access_port(stlink->live.request.options->access_port),
                    identify_core);
    else
        identify_core(stlink);
}

static void enter_swd(struct stlink *stlink)
{
    stlink->debugging = true;
    stlink_send(stlink, stlink_enter_swd(), open_access_port);
}

static void set_clock_v3(struct stlink *stlink)
{
    stlink_send(stlink, stlink_set_clock_v3(stlink->reply, &stlink->live.probe.clock_khz),
                enter_swd);
}

static void set_clock(struct stlink *stlink)
{
    if (stlink->version.hardware >= 3)
        stlink_send(stlink, stlink_get_clocks_v3(), set_clock_v3);
    else if (stlink_has(stlink->version, STLINK_CLOCK))
        stlink_send(stlink, stlink_set_clock_v2(&stlink->live.probe.clock_khz), enter_swd);
    else
        enter_swd(stlink);
}

/* Only for messages: many probes have no wire to the target's supply, and work. */
static void note_voltage(struct stlink *stlink)
{
    stlink->live.probe.has_volts = true;
    stlink->live.probe.volts = stlink_decode_volts(stlink->reply);
    set_clock(stlink);
}

static void measure_voltage(struct stlink *stlink)
{
    if (stlink->reply[0] != STLINK_MODE_DFU &&
        stlink_has(stlink->version, STLINK_VOLTAGE_AND_TRACE))
        stlink_send(stlink, stlink_get_voltage(), note_voltage);
    else
        set_clock(stlink);
}

static void ask_mode_again(struct stlink *stlink)
{
    stlink_send(stlink, stlink_get_mode(), measure_voltage);
}

static void leave_mode(struct stlink *stlink)
{
    struct stlink_command command;
    if (stlink_leave_mode(stlink->reply[0], &command))
        stlink_send(stlink, command, ask_mode_again);
    else
        measure_voltage(stlink);
}

static void check_firmware(struct stlink *stlink)
{
    const struct usb_probe *probe = usb_link_probe(stlink->link);
    const struct probe_options *options = stlink->live.request.options;
    struct probe *opened = &stlink->live.probe;
    opened->firmware =
        g_strdup_printf("V%uJ%u", stlink->version.hardware, stlink->version.firmware);
    opened->name = g_strdup_printf("%s (%s) %s", probe->model, opened->firmware,
                                   *probe->serial ? probe->serial : probe->path);
    opened->clock_khz = options->clock_khz ? options->clock_khz : probe->default_clock_khz;
    if (!stlink_has(stlink->version, STLINK_SWD))
        refuse_firmware(stlink, "speak SWD");
    else if (options->access_port && !stlink_has(stlink->version, STLINK_ATTRIBUTES))
        refuse_firmware(stlink, "use an access port other than 0");
    else if (options->clock_khz && !stlink_has(stlink->version, STLINK_CLOCK))
        refuse_firmware(stlink, "change its clock");
    else
        stlink_send(stlink, stlink_get_mode(), leave_mode);
}

static void note_version_v3(struct stlink *stlink)
{
    stlink->version = stlink_decode_version_v3(stlink->reply);
    check_firmware(stlink);
}

static void note_version(struct stlink *stlink)
{
    stlink->version = stlink_decode_version(stlink->reply);
    if (stlink->version.hardware >= 3)
        stlink_send(stlink, stlink_get_version_v3(), note_version_v3);
    else
        check_firmware(stlink);
}

void stlink_greet(void *context, const GError *error)
{
    struct stlink *stlink = context;
    if (error)
        live_finish(&stlink->live, g_error_copy(error));
    else
        stlink_send(stlink, stlink_get_version(), note_version);
}

void stlink_open(const struct probe_request *request)
{
    struct stlink *stlink = g_new0(struct stlink, 1);
    live_init(&stlink->live, &stlink_operations, request);
    stlink->live.transfer = stlink_transfer;
    stlink->live.max_chunk = STLINK_MAX_MEMORY;
    stlink->link =
        usb_link_open(request->loop, &stlink_family, request->argument, stlink_greet, stlink);
}
