#include "tests/support/firmware.h"

#include "daemon/cli/agent_files.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define CACHE PROFD_BUILD_DIR "/firmware"
#define PROGRAMS PROFD_SOURCE_DIR "/tests/firmware"

static const struct cpu {
    const char *clang_target;
    const char *flags;
    const char *script;
    const char *multilib; /* where newlib and libgcc are, if there are any */
} cpus[] = {
    [CPU_CORTEX_M4] = {"thumbv7em-none-eabi", "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft",
                       "cortex_m4.ld", "thumb/v7e-m/nofp"},
    [CPU_CORTEX_M0] = {"thumbv6m-none-eabi", "-mcpu=cortex-m0 -mthumb -mfloat-abi=soft",
                       "cortex_m0.ld", "thumb/v6-m/nofp"},
    /* lld 14 cannot relax, and GNU ld 2.40 crashes on the relocations of clang's DWARF 5. */
    [CPU_RV32] = {"riscv32-unknown-elf",
                  "-march=rv32imac -mabi=ilp32 -mno-relax -ffreestanding "
                  "-gdwarf-4",
                  "rv32.ld", NULL},
    [CPU_HOST_32] = {"i686-linux-gnu", "-m32", NULL, NULL},
};

struct build {
    struct recipe recipe;
    const struct cpu *cpu;
    const char *agent;
    const char *headers; /* a hash of the project's headers and linker scripts */
};

static void add(GPtrArray *words, const char *word)
{
    g_ptr_array_add(words, (char *)word);
}

static void add_all(GPtrArray *words, const char *const *more)
{
    while (more && *more)
        add(words, *more++);
}

static void add_split(GPtrArray *words, const char *line)
{
    g_auto(GStrv) parts = g_strsplit_set(line, " \n", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            add(words, text("%s", *part));
}

static void hash_text(GChecksum *hash, const char *string)
{
    g_checksum_update(hash, (const guchar *)string, (gssize)strlen(string) + 1);
}

static void hash_file(GChecksum *hash, const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &bytes, &size, NULL))
        g_checksum_update(hash, (const guchar *)bytes, (gssize)size);
}

static void hash_headers(GChecksum *hash, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".h") || g_str_has_suffix(name, ".ld"))
            hash_file(hash, text("%s/%s", folder, name));
}

/* Hashes the words, and the files that they name after any '=' or ','. */
static const char *key_of(const GPtrArray *words, const char *salt)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
    hash_text(hash, salt);
    for (unsigned i = 0; i < words->len; i++) {
        hash_text(hash, words->pdata[i]);
        g_auto(GStrv) parts = g_strsplit_set(words->pdata[i], "=,", -1);
        for (char **part = parts; i > 0 && *part; part++)
            hash_file(hash, *part);
    }
    return text("%.20s", g_checksum_get_string(hash));
}

/*
 * Runs `words`, with the path of `name` in a folder of the cache as the last word, unless that has
 * been done. Returns the path. With no name, returns what the command printed.
 */
static const char *cached(GPtrArray *words, const char *salt, const char *name)
{
    const char *folder = text(CACHE "/%s", key_of(words, salt));
    const char *printed = text("%s/stdout", folder);
    const char *product = name ? text("%s/%s", folder, name) : NULL;
    cr_assert(g_mkdir_with_parents(folder, 0777) == 0, "cannot make %s", folder);
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    cr_assert(flock(lock, LOCK_EX) == 0);
    if (!g_file_test(printed, G_FILE_TEST_EXISTS)) {
        add(words, product);
        add(words, NULL);
        write_file(printed, run_ok((const char *const *)words->pdata), -1);
    }
    close(lock);
    return name ? product : read_file(printed, NULL);
}

static const char *install_agent(void)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
    for (const struct agent_file *file = agent_files; file->path; file++) {
        hash_text(hash, file->path);
        hash_text(hash, file->text);
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    add_all(words, WORDS(PROFD, "init"));
    return cached(words, g_checksum_get_string(hash), "agent");
}

static const char *mode_flags(const struct recipe *recipe, bool link)
{
    bool none = g_str_equal(recipe->mode, "none");
    if (none && !link)
        return "";
    GStatBuf program;
    cr_assert(g_stat(PROFD, &program) == 0);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    add_all(words, WORDS((PROFD), "flags"));
    add_split(words, none ? "coverage" : recipe->mode);
    add_all(words, WORDS("--cc", recipe->compiler, link ? "--link" : NULL));
    return cached(words, text("%ld.%ld", program.st_mtim.tv_sec, program.st_mtim.tv_nsec), NULL);
}

static bool is_clang(const char *compiler)
{
    return strstr(compiler, "clang");
}

static void add_driver(GPtrArray *words, const char *compiler, const struct cpu *cpu)
{
    add(words, compiler);
    if (is_clang(compiler))
        add(words, text("--target=%s", cpu->clang_target));
    add_split(words, cpu->flags);
}

static const char *compile(const struct build *build, const char *source, const char *mode,
                           const char *const *flags)
{
    const struct recipe *recipe = &build->recipe;
    const char *path = g_path_is_absolute(source) ? source : text(PROGRAMS "/%s", source);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    add_driver(words, recipe->compiler, build->cpu);
    if (is_clang(recipe->compiler) && build->cpu->multilib)
        add_split(words, "-fshort-enums -idirafter /usr/include/newlib");
    if (g_str_has_suffix(path, ".cpp"))
        add_split(words, "-fno-exceptions -fno-rtti -fno-threadsafe-statics");
    add_all(words, WORDS(recipe->optimization, "-g", "-ffunction-sections", "-I", build->agent,
                         "-I", PROFD_SOURCE_DIR));
    add_split(words, mode);
    add_all(words, flags);
    add_all(words, WORDS("-c", path, "-o"));

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree char *folder = g_path_get_dirname(path);
    hash_text(hash, build->headers);
    hash_headers(hash, folder);
    g_autofree char *name = g_path_get_basename(path);
    return cached(words, g_checksum_get_string(hash),
                  text("%.*s.o", (int)strcspn(name, "."), name));
}

static void add_objects(GPtrArray *words, const struct build *build)
{
    const struct recipe *recipe = &build->recipe;
    const char *mode = mode_flags(recipe, false);
    for (const char *const *source = recipe->sources; *source; source++)
        add(words, compile(build, *source, mode, recipe->compile_flags));
    for (const char *const *source = recipe->plain_sources; source && *source; source++)
        add(words, compile(build, *source, "", NULL));
    if (build->cpu->script)
        add(words,
            compile(build, "startup.c", recipe->no_constructors ? "-DNO_CONSTRUCTORS" : "", NULL));
    if (recipe->no_agent) {
        add(words, compile(build, "no_agent/stubs.c", "", NULL));
        return;
    }
    for (const struct agent_file *file = agent_files; file->path; file++)
        if (g_str_has_suffix(file->path, ".c") && !strchr(file->path, '/'))
            add(words,
                compile(build, text("%s/%s", build->agent, file->path), mode, recipe->agent_flags));
}

static void add_linker(GPtrArray *words, const struct build *build)
{
    const struct recipe *recipe = &build->recipe;
    bool clang = is_clang(recipe->compiler);
    if (recipe->linker == LINKER_LLD || (recipe->linker == LINKER_USUAL && clang)) {
        const char *driver = clang ? recipe->compiler : "clang-19";
        add_driver(words, driver, build->cpu);
        add(words, text("--ld-path=/usr/bin/ld.lld%s", strrchr(driver, '-')));
    } else if (recipe->cpu == CPU_RV32) {
        add_driver(words, recipe->compiler, build->cpu);
        add_split(words, "--ld-path=/usr/bin/riscv64-unknown-elf-ld -Wl,-m,elf32lriscv");
    } else {
        add_driver(words, ARM_GCC, build->cpu);
    }
}

static void add_libraries(GPtrArray *words, const struct cpu *cpu)
{
    if (!cpu->multilib)
        return;
    g_autoptr(GPtrArray) query = g_ptr_array_new();
    add_driver(query, ARM_GCC, cpu);
    add(query, "-print-libgcc-file-name");
    g_autofree char *libgcc = g_path_get_dirname(cached(query, "", NULL));
    add_all(words, WORDS("-L", text("%s", libgcc), "-L",
                         text("/usr/lib/arm-none-eabi/lib/%s", cpu->multilib)));
    add_split(words, "-Wl,--start-group -lc_nano -lm -lnosys -lgcc -Wl,--end-group");
}

static void add_target_link(GPtrArray *words, const struct build *build)
{
    const struct recipe *recipe = &build->recipe;
    add_linker(words, build);
    add_objects(words, build);
    add_all(words,
            WORDS("-nostdlib", "-Wl,-z,noexecstack", "-L",
                  recipe->no_agent ? PROGRAMS "/no_agent" : build->agent, "-L", (PROGRAMS), "-T",
                  text(PROGRAMS "/%s", recipe->script ? recipe->script : build->cpu->script)));
    add_split(words, mode_flags(recipe, true));
    for (unsigned i = words->len; i-- > 0;)
        if ((recipe->no_agent && strstr(words->pdata[i], "--wrap=main")) ||
            (recipe->no_build_id && strstr(words->pdata[i], "--build-id")))
            g_ptr_array_remove_index(words, i);
    if (!recipe->no_gc_sections)
        add(words, "-Wl,--gc-sections");
    add_libraries(words, build->cpu);
}

const char *build_firmware(const struct recipe *recipe)
{
    struct build build = {.recipe = *recipe, .cpu = &cpus[recipe->cpu], .agent = install_agent()};
    build.recipe.compiler = recipe->compiler ? recipe->compiler : "clang-19";
    build.recipe.mode = recipe->mode ? recipe->mode : "coverage";
    build.recipe.optimization = recipe->optimization ? recipe->optimization : "-Os";
    build.recipe.no_agent |= recipe->cpu == CPU_HOST_32;

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
    hash_headers(hash, PROGRAMS);
    hash_headers(hash, PROGRAMS "/no_agent");
    hash_file(hash, PROFD_SOURCE_DIR "/tests/board/test_port.h");
    build.headers = g_checksum_get_string(hash);

    g_autoptr(GPtrArray) words = g_ptr_array_new();
    if (recipe->cpu == CPU_HOST_32) {
        add_driver(words, build.recipe.compiler, build.cpu);
        add_objects(words, &build);
        add_split(words, mode_flags(&build.recipe, false));
    } else {
        add_target_link(words, &build);
    }
    add_all(words, recipe->link_flags);
    add(words, "-o");
    return cached(words, build.headers, "firmware.elf");
}
