/* profd init: writes the agent into a firmware project. */
#include "daemon/cli/agent_files.h"
#include "daemon/cli/commands.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Holds the names in use and a checksum of each file as written, to tell an edit from an update. */
#define RECORD_NAME ".profd-init"

/* The names in the user's linker script that profd.ld refers to. */
static const struct setting {
    const char *option;
    const char *placeholder;
    const char *usual;
    const char *help;
} settings[] = {
    {"flash", "@FLASH@", "FLASH", "The memory region that holds the code (default: FLASH)"},
    {"ram", "@RAM@", "RAM", "The memory region for the counters (default: RAM)"},
    {"data", "@DATA@", ".data", "The output section of initialised data (default: .data)"},
};

struct installation {
    const char *folder;
    GKeyFile *record;
};

static bool settle_name(GKeyFile *record, const struct setting *setting, const char *given,
                        GError **error)
{
    g_autofree char *recorded = g_key_file_get_string(record, "names", setting->option, NULL);
    const char *name = given ? given : recorded ? g_strstrip(recorded) : setting->usual;
    if (!g_regex_match_simple("^[A-Za-z_.][A-Za-z0-9_.]*\\z", name, 0, 0))
        return fail_usage(error, "'%s' is not a name in a linker script; give --%s one such as %s",
                          name, setting->option, setting->usual);
    g_key_file_set_string(record, "names", setting->option, name);
    return true;
}

static char *wanted_text(const struct installation *installation, const struct agent_file *file)
{
    GString *text = g_string_new(file->text);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *name =
            g_key_file_get_string(installation->record, "names", settings[i].option, NULL);
        g_string_replace(text, settings[i].placeholder, name, 0);
    }
    return g_string_free(text, false);
}

/* A byte-order mark and line ends are an editor's or version control's doing, not the user's. */
static char *plain_text(const char *text, size_t size)
{
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    GString *plain = g_string_new_len(text + mark, (gssize)(size - mark));
    g_string_replace(plain, "\r\n", "\n", 0);
    return g_string_free(plain, false);
}

/* Yields NULL with no error for a file that does not exist. */
static char *read_plain(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_get_contents(path, &text, &size, error))
        return NULL;
    return plain_text(text, size);
}

static char *checksum(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static bool is_as_written(const struct installation *installation, const char *name,
                          const char *text)
{
    g_autofree char *recorded = g_key_file_get_string(installation->record, "files", name, NULL);
    g_autofree char *actual = checksum(text);
    return recorded && g_str_equal(g_strstrip(recorded), actual);
}

static bool refuse_edits(const struct installation *installation, GError **error)
{
    g_autoptr(GString) edited = g_string_new(NULL);
    for (const struct agent_file *file = agent_files; file->path; file++) {
        g_autofree char *present = read_plain(installation->folder, file->path, error);
        if (*error)
            return false;
        g_autofree char *wanted = wanted_text(installation, file);
        if (present && !g_str_equal(present, wanted) &&
            !is_as_written(installation, file->path, present))
            g_string_append_printf(edited, "%s%s", edited->len ? ", " : "", file->path);
    }
    if (edited->len)
        return fail(error,
                    "nothing was written, because %s has changes of your own in %s; "
                    "add --force to replace them",
                    installation->folder, edited->str);
    return true;
}

/* Leaves an equal file alone, so that nothing is rebuilt. */
static bool write_text(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *present = read_plain(folder, name, NULL);
    if (g_strcmp0(present, text) == 0)
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return fail(error, "cannot make the folder %s: %s", parent, g_strerror(errno));
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

static bool is_agent_file(const char *name)
{
    for (const struct agent_file *file = agent_files; file->path; file++)
        if (g_str_equal(file->path, name))
            return true;
    return false;
}

/* A source file that an earlier release wrote would be compiled along with the new ones. */
static void remove_obsolete(const struct installation *installation)
{
    g_auto(GStrv) names = g_key_file_get_keys(installation->record, "files", NULL, NULL);
    for (char **name = names; name && *name; name++) {
        if (is_agent_file(*name))
            continue;
        g_autofree char *path = g_build_filename(installation->folder, *name, NULL);
        g_autofree char *present = read_plain(installation->folder, *name, NULL);
        bool ours = present && !strstr(*name, "..") && is_as_written(installation, *name, present);
        if (present && (!ours || g_remove(path) != 0))
            g_printerr("%s is no longer part of the agent; remove it\n", path);
        g_key_file_remove_key(installation->record, "files", *name, NULL);
    }
}

static bool write_agent(const struct installation *installation, GError **error)
{
    remove_obsolete(installation);
    for (const struct agent_file *file = agent_files; file->path; file++) {
        g_autofree char *text = wanted_text(installation, file);
        if (!write_text(installation->folder, file->path, text, error))
            return false;
        g_autofree char *sum = checksum(text);
        g_key_file_set_string(installation->record, "files", file->path, sum);
    }
    g_autofree char *record = g_key_file_to_data(installation->record, NULL, NULL);
    return write_text(installation->folder, RECORD_NAME, record, error);
}

static bool load_record(const struct installation *installation, GError **error)
{
    g_autofree char *text = read_plain(installation->folder, RECORD_NAME, error);
    if (text && !g_key_file_load_from_data(installation->record, text, strlen(text), 0, NULL))
        return fail(error, "%s/" RECORD_NAME " is damaged; remove it and try again",
                    installation->folder);
    return !*error;
}

static void print_next_steps(const char *folder)
{
    g_printerr("The agent is in %s. Next:\n"
               "  1. Put `INCLUDE profd.ld` in your linker script, just before the .data section.\n"
               "  2. Include \"profd/agent.h\", and call profd_init() early in main().\n"
               "  3. With CMake: include(%s/profd.cmake), then profd_instrument(TARGET coverage).\n"
               "     Otherwise: add %s/*.c to your sources,\n"
               "       compile with -I%s $(profd flags coverage --cc COMPILER),\n"
               "       and link with -L%s $(profd flags coverage --cc COMPILER --link).\n"
               "  With -Wl,--gc-sections, the firmware keeps only the parts that it uses.\n",
               folder, folder, folder, folder, folder);
}

static bool install(const char *folder, char *const *names, bool force, GError **error)
{
    if (!*folder)
        return fail_usage(error, "the folder's name is empty");
    g_autoptr(GKeyFile) record = g_key_file_new();
    const struct installation installation = {folder, record};
    if (!load_record(&installation, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (!settle_name(record, &settings[i], names[i], error))
            return false;
    if ((!force && !refuse_edits(&installation, error)) || !write_agent(&installation, error))
        return false;
    print_next_steps(folder);
    return true;
}

static bool run_init(struct invocation *invocation, GError **error)
{
    gboolean force = false;
    char *names[G_N_ELEMENTS(settings)] = {NULL};
    GOptionEntry options[G_N_ELEMENTS(settings) + 2] = {
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace files that you have changed", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        options[i + 1] = (GOptionEntry){
            settings[i].option, 0, 0, G_OPTION_ARG_STRING, &names[i], settings[i].help, "NAME"};

    bool done = command_parse(invocation, options, error) &&
                install(invocation->operands[0], names, force, error);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_free(names[i]);
    return done;
}

const struct command init_command = {
    .name = "init",
    .operands = "DIR",
    .summary = "Write the target agent into a firmware project",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_init,
};
