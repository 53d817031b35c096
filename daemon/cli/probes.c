#include "daemon/cli/commands.h"
#include "probe/own/usb_family.h"

static json_t *describe(const struct usb_probe *probe)
{
    g_autoptr(GError) problem = NULL;
    bool ready = usb_probe_check(probe, &problem);
    g_autofree char *usb_id =
        g_strdup_printf("%04x:%04x", probe->descriptor.idVendor, probe->descriptor.idProduct);
    return json_pack("{ss ss ss ss ss sb ss?}", "spec", probe->spec, "model", probe->model,
                     "serial", probe->serial, "usb_path", probe->path, "usb_id", usb_id, "ready",
                     ready, "problem", ready ? NULL : problem->message);
}

static bool list_family(const struct usb_family *family, json_t *probes, GError **error)
{
    g_autoptr(usb_survey_t) survey = usb_survey_new(family, error);
    for (unsigned i = 0; survey && i < survey->probes->len; i++)
        json_array_append_new(probes, describe(survey->probes->pdata[i]));
    return survey != NULL;
}

static const char *field(const json_t *probe, const char *name)
{
    return json_string_value(json_object_get(probe, name));
}

static void print_table(const json_t *probes)
{
    if (!json_array_size(probes)) {
        g_printerr("No ST-Link or CMSIS-DAP probe is plugged in. Other probes work through "
                   "--probe openocd, and a board's serial port through --probe serial:DEVICE.\n");
        return;
    }
    size_t index;
    const json_t *probe;
    int width = 0;
    json_array_foreach (probes, index, probe)
        width = MAX(width, (int)strlen(field(probe, "spec")));
    g_print("%-*s  %-9s  %-9s  %s\n", width, "SPEC", "USB PATH", "USB ID", "MODEL");
    json_array_foreach (probes, index, probe) {
        g_print("%-*s  %-9s  %-9s  %s\n", width, field(probe, "spec"), field(probe, "usb_path"),
                field(probe, "usb_id"), field(probe, "model"));
        if (field(probe, "problem"))
            g_print("  %s\n", field(probe, "problem"));
    }
}

static bool run(struct invocation *invocation, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!command_parse(invocation, options, error))
        return false;
    g_autoptr(json_t) probes = json_array();
    if (!list_family(NULL, probes, error) || !list_family(&own_usb_family, probes, error))
        return false;
    if (as_json)
        command_print_json(probes);
    else
        print_table(probes);
    return true;
}

const struct command probes_command = {
    .name = "probes",
    .operands = "",
    .summary = "List probes, with the fix for any that cannot be opened",
    .run = run,
};
