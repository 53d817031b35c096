#include "daemon/capture/doctor.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/plan.h"

#include <libusb.h>
#include <sys/utsname.h>

static const char *const result_names[] = {[DOCTOR_OK] = "ok",
                                           [DOCTOR_NOTE] = "note",
                                           [DOCTOR_SKIPPED] = "skipped",
                                           [DOCTOR_FAILED] = "failed"};

struct examination {
    const struct plan *plan;
    struct link *link;
    uv_async_t ended;
    GError **error;
};

static void *examine(void *context)
{
    struct examination *examination = context;
    GArray *checks =
        doctor_examine(examination->link, &examination->plan->attach, examination->error);
    uv_async_send(&examination->ended);
    return checks;
}

static void on_ended(uv_async_t *ended)
{
    link_free(ended->data);
    uv_close((uv_handle_t *)ended, NULL);
}

static GArray *run_checks(const struct plan *plan, GError **error)
{
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status != 0) {
        fail(error, "cannot start the event loop: %s", uv_strerror(status));
        return NULL;
    }
    struct examination examination = {plan, link_new(&loop, &plan->probe), .error = error};
    uv_async_init(&loop, &examination.ended, on_ended);
    examination.ended.data = examination.link;
    GThread *thread = g_thread_new("doctor", examine, &examination);
    uv_run(&loop, UV_RUN_DEFAULT);
    GArray *checks = g_thread_join(thread);
    uv_loop_close(&loop);
    return checks;
}

static json_t *describe_versions(void)
{
    struct utsname system = {0};
    uname(&system);
    const struct libusb_version *usb = libusb_get_version();
    g_autofree char *distribution = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    return json_pack("{ss so so ss}", "profd", PROFD_VERSION, "system",
                     json_sprintf("%s, Linux %s, %s", distribution ? distribution : "unknown",
                                  system.release, system.machine),
                     "libusb", json_sprintf("%u.%u.%u", usb->major, usb->minor, usb->micro),
                     "libuv", uv_version_string());
}

static void print_json(json_t *versions, const GArray *checks, bool passed)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < checks->len; i++) {
        const struct doctor_check *check = &g_array_index(checks, struct doctor_check, i);
        g_autofree char *detail = g_utf8_make_valid(check->detail, -1);
        json_array_append_new(list, json_pack("{ss ss ss}", "name", check->name, "result",
                                              result_names[check->result], "detail", detail));
    }
    g_autoptr(json_t) report =
        json_pack("{sO so sb}", "versions", versions, "checks", list, "passed", passed);
    command_print_json(report);
}

static void print_text(json_t *versions, const GArray *checks)
{
    const char *name;
    json_t *version;
    json_object_foreach (versions, name, version)
        g_print("%-10s  %s\n", name, json_string_value(version));
    g_print("\n");
    for (unsigned i = 0; i < checks->len; i++) {
        const struct doctor_check *check = &g_array_index(checks, struct doctor_check, i);
        g_autofree char *line = g_strdup_printf("%-10s  %-7s  %s", check->name,
                                                result_names[check->result], check->detail);
        command_print_line(line);
    }
}

static bool run(struct invocation *invocation, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry more[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    /* A fault in the ELF is no reason to leave the probe untested. */
    g_auto(PlanOptions) options = {.ignore_faults = true};
    if (!plan_parse_board(invocation, more, &options, error))
        return false;
    g_autoptr(GArray) checks = run_checks(&options.plan, error);
    if (!checks)
        return false;
    unsigned failures = 0;
    for (unsigned i = 0; i < checks->len; i++)
        failures += g_array_index(checks, struct doctor_check, i).result == DOCTOR_FAILED;
    g_autoptr(json_t) versions = describe_versions();
    if (as_json)
        print_json(versions, checks, !failures);
    else
        print_text(versions, checks);
    return !failures || fail(error, "%u of %u checks failed", failures, checks->len);
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "--probe SPEC",
    .summary = "Test a probe and its board by reading alone, and print a report",
    .run = run,
};
