#include "daemon/cli/command.h"

#include "daemon/cli/commands.h"
#include "daemon/text.h"

static void print_overview(void)
{
    g_print("profd reads coverage and profiles from a running microcontroller.\n\n"
            "Usage:\n  profd --probe SPEC [OPTION...]    short for `profd record`\n"
            "  profd COMMAND [OPTION...]\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        g_print("  %-8s %s\n", (*command)->name, (*command)->summary);
    g_print("\n`profd COMMAND --help` lists a command's options.\n");
}

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (g_str_equal((*command)->name, name))
            return *command;
    return NULL;
}

/* `profd --store FILE log` is as natural as `profd log --store FILE`. */
static size_t name_position(char **arguments)
{
    for (size_t at = 0;;) {
        if (arguments[at] && g_str_has_prefix(arguments[at], "--store="))
            at++;
        else if (arguments[at] && g_str_equal(arguments[at], "--store") && arguments[at + 1])
            at += 2;
        else
            return at;
    }
}

bool command_dispatch(char **arguments, int *exit_status, GError **error)
{
    if (!arguments[0])
        return fail_usage(error, "nothing to do; try `profd --probe stlink` or `profd --help`");
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, arguments[0])) {
        print_overview();
        return true;
    }
    if (g_str_equal(arguments[0], "--version")) {
        g_print("profd %s\n", PROFD_VERSION);
        return true;
    }

    size_t position = name_position(arguments);
    bool named = arguments[position] && arguments[position][0] != '-';
    const char *name = named ? arguments[position] : "record";
    struct invocation invocation = {.command = find_command(name)};
    if (!invocation.command)
        return fail_usage(error, "unknown command '%s'; `profd --help` lists them", name);

    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (size_t i = 0; arguments[i]; i++)
        if (!named || i != position)
            g_ptr_array_add(rest, arguments[i]);
    g_ptr_array_add(rest, NULL);
    invocation.arguments = (char **)rest->pdata;

    bool done = invocation.command->run(&invocation, error);
    *exit_status = invocation.exit_status;
    g_strfreev(invocation.operands);
    g_strfreev((char **)invocation.store_paths);
    return done || !*error;
}

static bool check_operands(struct invocation *invocation, GError **error)
{
    const struct command *command = invocation->command;
    if (!invocation->operands)
        invocation->operands = g_new0(char *, 1);
    unsigned count = g_strv_length(invocation->operands);
    if (count < command->min_operands)
        return fail_usage(error, "usage: profd %s %s", command->name, command->operands);
    if (count > command->max_operands)
        return fail_usage(error, "unexpected argument '%s'; see `profd %s --help`",
                          invocation->operands[command->max_operands], command->name);
    return true;
}

static bool check_stores(struct invocation *invocation, GError **error)
{
    const char *usual = g_getenv("PROFD_STORE");
    char *defaults[] = {usual && *usual ? (char *)usual : "profd.db", NULL};
    if (!invocation->store_paths)
        invocation->store_paths = (const char *const *)g_strdupv(defaults);
    invocation->store_path = invocation->store_paths[0];
    return !invocation->store_paths[1] || invocation->command->merges_stores ||
           fail_usage(error, "`profd %s` takes one --store; run it once for each",
                      invocation->command->name);
}

bool command_parse(struct invocation *invocation, const GOptionEntry *options, GError **error)
{
    const struct command *command = invocation->command;
    gboolean help = false;
    const GOptionEntry common[] = {
        {"store", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->store_paths,
         command->merges_stores
             ? "The store (default: $PROFD_STORE, or profd.db); several are summed"
             : "The store (default: $PROFD_STORE, or profd.db)",
         "FILE"},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->operands, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *program = g_strconcat("profd ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    /* GLib's own --help would exit. */
    g_option_context_set_help_enabled(context, false);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common, NULL);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)invocation->arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause))
        return fail_usage(error, "%s; see `%s --help`", cause->message, program);
    if (help) {
        g_autofree char *text = g_option_context_get_help(context, true, NULL);
        g_print("%s", text);
        return false;
    }
    return check_stores(invocation, error) && check_operands(invocation, error);
}

void command_print_line(const char *line)
{
    g_autofree char *safe = printable(line);
    puts(safe);
}

void command_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}
