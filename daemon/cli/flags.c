/* profd flags: the compile and link flags for a mode. The CMake helper asks this command too. */
#include "daemon/cli/commands.h"
#include "daemon/cli/compiler.h"
#include "daemon/cli/trace_flags.h"

#include <gio/gio.h>

static const struct family_facts {
    const char *name;
    const char *version_macro;
    unsigned oldest;
    unsigned newest;
} families[] = {
    /* clang comes first, because it defines __GNUC__ too. */
    [CLANG] = {"clang", "__clang_major__", 14, 22},
    [GCC] = {"GCC", "__GNUC__", 10, 15},
};

enum mode {
    COVERAGE = 1 << 0,
    PGO = 1 << 1,
    TRACE = 1 << 6,
    GPROF = 1 << 7,
    ORDER = 1 << 8,
    /* The means that those two use. */
    ARCS = 1 << 9,
    ORDER_BUFFER = 1 << 10,
    TIMESTAMPS = 1 << 11,
    /* Options of the coverage mode. */
    MCDC = 1 << 16,
    SINGLE_BYTE = 1 << 17,
};

static const struct mode_name {
    const char *name;
    enum mode mode;
} modes[] = {
    {"coverage", COVERAGE},  {"pgo", PGO},     {"order", ORDER},
    {"gprof", GPROF | ARCS}, {"trace", TRACE},
};

#define TRACE_LINK "-Wl,--defsym=profd_traced=profd_agent_needs_the_trace_flags_too"

#define EVERY_MODE (~0u)
#define COUNTING (COVERAGE | PGO)

/* Every rule that fits adds its flags, in this order. */
static const struct rule {
    unsigned modes;
    enum family family;
    const char *compile;
    const char *link;
    unsigned since;  /* the first version that it fits, or 0 */
    unsigned before; /* the first version that it no longer fits, or 0 */
} rules[] = {
    {COVERAGE, CLANG, .compile = "-fprofile-instr-generate -fcoverage-mapping"},
    /* Value profiles need a runtime with a heap. */
    {PGO, CLANG, .compile = "-fprofile-generate -mllvm -disable-vp"},
    /* Else these versions cannot link a C++ inline function that two files share. */
    {COVERAGE, CLANG, .compile = "-mllvm -enable-value-profiling", .before = 18},
    {MCDC, CLANG, .compile = "-fcoverage-mcdc", .since = 18},
    {SINGLE_BYTE, CLANG, .compile = "-mllvm -enable-single-byte-coverage", .since = 19},
    {COVERAGE, GCC, .compile = "-fprofile-arcs"},
    {MCDC, GCC, .compile = "-fcondition-coverage", .since = 14},
    {PGO, GCC, .compile = "-fprofile-generate -fno-profile-values"},
    /* The flow graphs for the host, and sections by which profd.ld can sort counters from data. */
    {COUNTING, GCC, .compile = "-ftest-coverage -fprofile-abs-path -fdata-sections"},
    {COUNTING, GCC, .compile = "-fprofile-info-section", .since = 11},
    {COUNTING, GCC, .link = "-fdata-sections"}, /* for link-time optimisation */

    /* profd.ld sizes the buffer by the functions' flags, so those need a section of their own. */
    {ORDER_BUFFER, CLANG,
     .compile = "-forder-file-instrumentation -fdata-sections -mllvm -enable-global-merge=false "
                "-DPROFD_ORDER_BUFFER",
     .link = "-Wl,--undefined=profd_order_region"},
    {TIMESTAMPS, CLANG, .compile = "-mllvm -pgo-temporal-instrumentation -DPROFD_ORDER_TIMESTAMPS"},
    {ORDER, GCC, .compile = "-DPROFD_ARCS_BY_CALLEE"},

    /* These are -pg. For bare metal clang's driver drops that, and GCC's would link -lc_p. */
    {ARCS, CLANG, .compile = "-Xclang -pg -meabi gnu"},
    {ARCS, GCC, .compile = "-fprofile"},
    /* A tail call would name the wrong caller, and gprof cannot see GCC's copies of functions. */
    {GPROF, CLANG, .compile = "-fno-optimize-sibling-calls"},
    {GPROF, GCC,
     .compile = "-fno-optimize-sibling-calls -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining"},

    /* An interrupted increment would write back an old value. */
    {COUNTING, CLANG, .compile = "-fprofile-update=atomic"},
    {PGO, CLANG, .compile = "-mllvm -instrprof-atomic-counter-update-all", .before = 17},
    {COUNTING, GCC, .compile = "-fprofile-update=prefer-atomic"},

    /* A counter kept in a register reaches RAM when its loop ends, which a main loop never does. */
    {COUNTING, CLANG, .compile = "-mllvm -disable-licm-promotion"},
    {PGO, CLANG, .compile = "-mllvm -do-counter-promotion=false"},
    {COUNTING, GCC, .compile = "-fno-move-loop-stores", .since = 12},
    {COUNTING, GCC, .compile = "-fno-tree-loop-im", .before = 12},

    /* Says which kind of counters these are; nothing refers to it. */
    {COUNTING, CLANG, .link = "-Wl,--undefined=__llvm_profile_raw_version"},

    /* trace_flags.c has the compile flags. */
    {TRACE, CLANG, .link = TRACE_LINK},
    {TRACE, GCC, .link = TRACE_LINK},

    {EVERY_MODE, CLANG, .compile = "-frecord-command-line"},
    {EVERY_MODE, GCC, .compile = "-frecord-gcc-switches"},
};

#define DEFAULT_ARCS 512
#define EVERY_LINK "-Wl,--wrap=main -Wl,--build-id=sha1"

static bool find_mode(const char *name, enum mode *mode, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        *mode = modes[i].mode;
        if (g_str_equal(modes[i].name, name))
            return true;
        g_string_append_printf(known, "%s%s", i ? ", " : "", modes[i].name);
    }
    return fail_usage(error, "unknown mode '%s'; the modes are: %s", name, known->str);
}

static char *predefined_macros(const char *command, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *macros = compiler_ask(command, "-dM -E -x c /dev/null", &cause);
    if (!macros)
        fail(error, "cannot ask '%s' for its version: %s; give --cc the firmware's C compiler",
             command, cause->message);
    return macros;
}

static bool check_version(const struct compiler *compiler, GError **error)
{
    const struct family_facts *family = &families[compiler->family];
    if (compiler->version < family->oldest)
        return fail(error, "%s %u is too old; use %s %u to %u", family->name, compiler->version,
                    family->name, family->oldest, family->newest);
    if (compiler->version > family->newest)
        g_printerr("profd knows %s up to %u; exports refuse the profile formats that came later\n",
                   family->name, family->newest);
    return true;
}

static bool identify(const char *command, struct compiler *compiler, GError **error)
{
    g_autofree char *macros = predefined_macros(command, error);
    if (!macros)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autofree char *prefix = g_strdup_printf("#define %s ", families[i].version_macro);
        const char *definition = strstr(macros, prefix);
        if (definition) {
            compiler->family = (enum family)i;
            compiler->version = (unsigned)g_ascii_strtoull(definition + strlen(prefix), NULL, 10);
            return check_version(compiler, error);
        }
    }
    return fail(error, "'%s' is neither clang nor GCC; give --cc one of those", command);
}

static bool fits(const struct rule *rule, enum mode mode, const struct compiler *compiler)
{
    return (rule->modes & mode) && rule->family == compiler->family &&
           compiler->version >= rule->since && (!rule->before || compiler->version < rule->before);
}

static bool add_option(enum mode *mode, enum mode option, const char *needs,
                       const struct compiler *compiler, GError **error)
{
    if (!(*mode & COVERAGE))
        return fail_usage(error, "--mcdc and --single-byte belong to the mode coverage");
    *mode |= option;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].modes == option && fits(&rules[i], option, compiler))
            return true;
    return fail(error, "%s, not %s %u", needs, families[compiler->family].name, compiler->version);
}

/* GCC has no order instrumentation, but the agent's arcs stand in the order of their first calls.
 */
static bool choose_order_means(enum mode *mode, bool temporal, const struct compiler *compiler,
                               GError **error)
{
    if (!(*mode & ORDER))
        return !temporal || fail_usage(error, "--temporal belongs to the mode order");
    if (temporal && (compiler->family != CLANG || compiler->version < 17))
        return fail(error, "--temporal needs clang 17 or later, not %s %u",
                    families[compiler->family].name, compiler->version);
    if (compiler->family == GCC)
        *mode |= ARCS;
    else
        *mode |= temporal || compiler->version > 20 ? PGO | TIMESTAMPS : ORDER_BUFFER;
    return true;
}

static bool check_arcs(enum mode mode, int arcs, GError **error)
{
    if (arcs != DEFAULT_ARCS && !(mode & (GPROF | ORDER)))
        return fail_usage(error, "--arcs belongs to the modes gprof and order");
    return (arcs >= 1 && arcs <= G_MAXUINT16) ||
           fail_usage(error, "--arcs takes a number from 1 to %d", G_MAXUINT16);
}

static void print_flags(enum mode mode, const struct compiler *compiler, int arcs, const char *more,
                        bool link)
{
    g_autoptr(GString) line = g_string_new(link ? EVERY_LINK : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const char *flags = link ? rules[i].link : rules[i].compile;
        if (flags && fits(&rules[i], mode, compiler))
            g_string_append_printf(line, "%s%s", line->len ? " " : "", flags);
    }
    if ((mode & ARCS) && !link)
        g_string_append_printf(line, " -DPROFD_ARCS=%d", arcs);
    g_print("%s%s\n", line->str, link ? "" : more);
}

static bool run_flags(struct invocation *invocation, GError **error)
{
    g_autofree char *command = NULL;
    gboolean link = false, mcdc = false, single_byte = false, temporal = false;
    int arcs = DEFAULT_ARCS;
    const GOptionEntry options[] = {
        {"cc", 0, 0, G_OPTION_ARG_FILENAME, &command, "The firmware's compiler", "COMPILER"},
        {"link", 0, 0, G_OPTION_ARG_NONE, &link, "Print the link flags instead", NULL},
        {"mcdc", 0, 0, G_OPTION_ARG_NONE, &mcdc, "Add condition coverage (MC/DC)", NULL},
        {"single-byte", 0, 0, G_OPTION_ARG_NONE, &single_byte,
         "Keep one-byte flags in place of eight-byte counts", NULL},
        {"temporal", 0, 0, G_OPTION_ARG_NONE, &temporal,
         "Learn the order from timestamps, as clang 21 and later always do", NULL},
        {"arcs", 0, 0, G_OPTION_ARG_INT, &arcs,
         "Room for N call arcs, of 20 bytes each (default: " G_STRINGIFY(DEFAULT_ARCS) ")", "N"},
        G_OPTION_ENTRY_NULL,
    };
    enum mode mode = COVERAGE;
    g_auto(TraceFlags) trace = {0};
    g_autofree GOptionEntry *entries = trace_flags_entries(&trace, options);
    if (!command_parse(invocation, entries, error) ||
        !find_mode(invocation->operands[0], &mode, error))
        return false;
    if (!command || !*g_strstrip(command))
        return fail_usage(error, "the flags depend on the compiler; name it with --cc");
    struct compiler compiler = {.command = command};
    if (!identify(command, &compiler, error))
        return false;
    if (mcdc &&
        !add_option(&mode, MCDC, "--mcdc needs clang 18 or GCC 14 or later", &compiler, error))
        return false;
    if (single_byte &&
        !add_option(&mode, SINGLE_BYTE, "--single-byte needs clang 19 or later", &compiler, error))
        return false;
    if (!choose_order_means(&mode, temporal, &compiler, error) || !check_arcs(mode, arcs, error))
        return false;
    if (!(mode & TRACE) && trace_flags_given(&trace))
        return fail_usage(error, "an option of the mode trace was given; see `profd flags --help`");
    g_autoptr(GString) more = g_string_new(NULL);
    if (mode & TRACE && !trace_flags_append(&trace, &compiler, more, error))
        return false;
    print_flags(mode, &compiler, arcs, more->str, link);
    return true;
}

const struct command flags_command = {
    .name = "flags",
    .operands = "MODE --cc COMPILER",
    .summary = "Print the compile or link flags for a mode, such as coverage or pgo",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_flags,
};
