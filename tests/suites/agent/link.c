/* What the agent and profd.ld put into an ELF. */
#include "daemon/bytes.h"
#include "tests/suites/agent/common.h"

#include <elf.h>

TestSuite(link, .init = scratch_enter, .fini = scratch_leave);

#define MAX_FLASH 400u
#define MAX_RAM 64u

static uint64_t size_of(const struct firmware *elf, const char *name)
{
    const struct section *section = firmware_section(elf, name);
    return section ? section->size : 0;
}

/* With the build ID, and the word that says which kind of counters these are. */
static uint64_t agent_flash(const struct firmware *elf)
{
    uint64_t size = size_of(elf, ".profd.regions") + size_of(elf, ".note.gnu.build-id") +
                    size_of(elf, ".preinit_array");
    const GArray *symbols = firmware_symbols(elf);
    for (unsigned i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if ((symbol->type == STT_FUNC && g_str_has_prefix(symbol->name, "profd_")) ||
            g_strv_contains(WORDS("__wrap_main", "__llvm_profile_raw_version"), symbol->name))
            size += symbol->size;
    }
    return size;
}

static uint64_t agent_ram(const struct firmware *elf)
{
    struct layout counters;
    g_autoptr(GError) error = NULL;
    cr_assert(firmware_layout(elf, &counters, &error) && counters.size > 0);
    return address_of(elf, "profd_block_end") - address_of(elf, "profd_zeros_start") -
           counters.size + firmware_find_symbol(elf, "started")->size;
}

static void assert_no_metadata_is_loaded(const struct firmware *elf)
{
    const GArray *symbols = firmware_symbols(elf);
    for (unsigned i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        if (strstr(symbol->name, "__gcov_.") || strstr(symbol->name, "__profd_"))
            cr_assert(!(symbol->section->flags & SHF_ALLOC), "%s is loaded", symbol->name);
    }
    unsigned found = 0;
    for (const char *const *name =
             WORDS("__llvm_prf_data", "__llvm_prf_names", ".gcov_info", ".profd.gcov");
         *name; name++) {
        const struct section *section = firmware_section(elf, *name);
        found += section != NULL;
        cr_assert(!section || !(section->flags & SHF_ALLOC), "%s is loaded", *name);
    }
    cr_assert_eq(found, 2);
}

/* The IMAGE region must be exactly what a flashing tool is given. */
static void assert_image_is_the_binary(const struct firmware *elf, enum recipe_cpu cpu)
{
    run_ok(WORDS(cpu == CPU_RV32 ? "riscv64-unknown-elf-objcopy" : "arm-none-eabi-objcopy", "-O",
                 "binary", firmware_name(elf), "image.bin"));
    size_t size = 0;
    read_file("image.bin", &size);
    const struct section *table = firmware_section(elf, ".profd.regions");
    cr_assert(!(table->flags & SHF_WRITE));
    for (size_t at = 0; at + 8 <= table->size; at += 8) {
        uint32_t entry = (uint32_t)image_word(table->bytes, at);
        if (entry >> PROFD_REGION_KIND_SHIFT == PROFD_REGION_IMAGE) {
            cr_assert_eq(entry & PROFD_REGION_MAX_SIZE, size, "%s", firmware_name(elf));
            return;
        }
    }
    cr_assert_fail("no IMAGE region");
}

static void check_links(const char *compiler, enum recipe_cpu cpu, const char *mode)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        bool keep_all = variant & 1;
        g_autoptr(Firmware) elf =
            load_elf(FIRMWARE(.sources = WORDS("known_counts.c"), .compiler = compiler, .cpu = cpu,
                              .mode = mode, .linker = variant & 2 ? LINKER_GNU : LINKER_LLD,
                              .no_gc_sections = keep_all,
                              .agent_flags = keep_all ? WORDS("-DPROFD_NO_POLL") : NULL));
        uint64_t flash = agent_flash(elf), ram = agent_ram(elf);
        cr_log_info("%s, cpu %u, %s, variant %u: %lu B of flash, %lu B of RAM", compiler, cpu, mode,
                    variant, flash, ram);
        cr_expect_leq(flash, MAX_FLASH, "%lu B in %s", flash, firmware_name(elf));
        cr_expect_leq(ram, MAX_RAM, "%lu B in %s", ram, firmware_name(elf));
        cr_assert(!firmware_find_symbol(elf, "profd_packer_step"));
        assert_no_metadata_is_loaded(elf);
        assert_image_is_the_binary(elf, cpu);
    }
}

Test(link, small_with_both_linkers_on_cortex_m4)
{
    check_links("clang-14", CPU_CORTEX_M4, "pgo");
    check_links("clang-19", CPU_CORTEX_M4, "coverage");
    check_links(ARM_GCC, CPU_CORTEX_M4, "coverage");
}

Test(link, small_with_both_linkers_on_cortex_m0)
{
    check_links("clang-14", CPU_CORTEX_M0, "coverage");
    check_links("clang-22", CPU_CORTEX_M0, "coverage");
    check_links(ARM_GCC, CPU_CORTEX_M0, "pgo");
}

Test(link, small_with_both_linkers_on_rv32)
{
    check_links("clang-14", CPU_RV32, "pgo");
    check_links("clang-19", CPU_RV32, "coverage");
}

Test(link, the_agent_needs_no_library_and_takes_no_hooks_or_counters)
{
    static const char *const compilers[][2] = {
        {"clang-14", "--target=thumbv6m-none-eabi -O0"},
        {"clang-22", "--target=riscv32-unknown-elf -Oz"},
        {"clang-19", "--target=thumbv7em-none-eabi -O3"},
        {ARM_GCC, "-mcpu=cortex-m0 -mthumb -O0"},
        {ARM_GCC, "-mcpu=cortex-m4 -mthumb -O3"},
    };
    run_ok(WORDS((PROFD), "init", "."));
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        const char *script =
            "$1 $2 $($0 flags coverage --cc $1) -I. -ffreestanding -std=c11 -finstrument-functions "
            "-fsanitize-coverage=trace-pc -Wall -Wextra -Wconversion -Wmissing-prototypes -Werror "
            "-c *.c && llvm-nm-19 *.o";
        const char *symbols =
            run_ok(WORDS("sh", "-c", script, (PROFD), compilers[i][0], compilers[i][1]));
        assert_contains(symbols, "T profd_poll");
        cr_assert(!g_regex_match_simple(" U (?!profd_|__real_main|__aeabi_unwind_cpp_pr)|__profc|"
                                        "__gcov|__covrec",
                                        symbols, 0, 0),
                  "%s %s:\n%s", compilers[i][0], compilers[i][1], symbols);
    }
}

/* clang turns an atomic addition of zero into another operation, which differs by release. */
Test(link, supplies_every_atomic_helper)
{
    write_file("zero.c",
               "volatile int sink;\n"
               "static inline int pick(int choice) { return choice ? 1 : 2; }\n"
               "int main(void) { extern void profd_init(void); profd_init();\n"
               "    for (int i = 0; i < 2; i++) sink = pick(0); return pick(sink); }\n",
               -1);
    g_autofree char *source = g_canonicalize_filename("zero.c", NULL);
    static const char *const helpers[][2] = {
        {"clang-14", "__sync_val_compare_and_swap_8"},
        {"clang-19", "__atomic_fetch_or_8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        g_autoptr(Firmware) elf =
            load_elf(FIRMWARE(.sources = WORDS(source), .compiler = helpers[i][0]));
        address_of(elf, helpers[i][1]);
    }
    g_autoptr(Firmware) elf =
        load_elf(FIRMWARE(.sources = WORDS(source), .compiler = "clang-14", .cpu = CPU_RV32));
    address_of(elf, "__atomic_load_8");
    g_autoptr(Firmware) decisions =
        load_elf(FIRMWARE(.sources = WORDS("decisions.c"), .cpu = CPU_CORTEX_M0,
                          .compile_flags = WORDS("-fcoverage-mcdc")));
    address_of(decisions, "__atomic_fetch_or_1");
}

/* CMSIS's script, among others, takes the data's load address from the end of the code. */
Test(link, an_etext_just_above_the_include_follows_the_data)
{
    run_ok(WORDS((PROFD), "init", "."));
    write_file("main.c", "int set = 1; int main(void) { return set; }", -1);
    run_ok(WORDS("clang-19", "--target=thumbv7em-none-eabi", "-I.", "-c", "main.c", "profd_agent.c",
                 "profd_runtime.c"));
    static const char *const names[][2] = {{"__etext", "_etext"}, {"_etext", "__etext"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        write_file("user.ld",
                   text("MEMORY { FLASH : ORIGIN = 0x8000000, LENGTH = 64K\n"
                        "         RAM : ORIGIN = 0x20000000, LENGTH = 64K }\n"
                        "SECTIONS { .text : { *(.text*) %s = .; *(.preinit_array) } > FLASH\n"
                        "  .ARM.exidx : { *(.ARM.exidx*) } > FLASH\n"
                        "  .copy.table : { LONG(%s) } > FLASH\n"
                        "  %s = ALIGN(4);\n  INCLUDE profd.ld\n"
                        "  .data : AT(%s) { *(.data*) } > RAM .bss : { *(.bss*) } > RAM }",
                        names[i][1], names[i][0], names[i][0], names[i][0]),
                   -1);
        for (const char *const *linker = WORDS("ld.lld-14", "ld.lld-22", "arm-none-eabi-ld");
             *linker; linker++) {
            run_ok(WORDS(*linker, "-T", "user.ld", "--wrap=main", "--build-id=sha1", "main.o",
                         "profd_agent.o", "profd_runtime.o", "-o", "app.elf"));
            g_autoptr(Firmware) elf = load_elf("app.elf");
            uint64_t load = firmware_section(elf, ".data")->load_address;
            cr_assert_eq(address_of(elf, names[i][0]), load, "%s", *linker);
            cr_assert_eq((uint32_t)load_le(firmware_section(elf, ".copy.table")->bytes, 4), load);
            cr_assert_lt(address_of(elf, names[i][1]), address_of(elf, "profd_regions"));
        }
    }
}

Test(link, gives_way_to_a_runtime_that_the_firmware_has)
{
    write_file("runtime.c",
               "int __llvm_profile_runtime = 7;\n"
               "void __llvm_profile_register_function(void *data) { __llvm_profile_runtime++; }\n",
               -1);
    g_autofree char *runtime = g_canonicalize_filename("runtime.c", NULL);
    for (enum recipe_linker linker = LINKER_LLD; linker <= LINKER_GNU; linker++) {
        g_autoptr(Firmware) elf =
            load_elf(FIRMWARE(.sources = WORDS("known_counts.c"), .compiler = "clang-14",
                              .linker = linker, .plain_sources = WORDS(runtime)));
        cr_assert_geq(address_of(elf, "__llvm_profile_runtime"), BOARD_RAM);
        cr_assert_neq(address_of(elf, "__llvm_profile_register_function"),
                      address_of(elf, "profd_ignore"));
    }
}
