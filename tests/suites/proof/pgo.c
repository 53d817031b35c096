/* Profiles taken under load must satisfy the compilers' own checks. */
#include "tests/suites/proof/trial.h"

#include <glib/gstdio.h>

TestSuite(pgo, .init = scratch_enter, .fini = scratch_leave);

#define LOAD WORDS("main", "images", "printing", "parsing")
#define GCC_USE "-fprofile-use=profile -fno-profile-values -Wmissing-profile"

/* GCC finds a profile by the object's name, so both builds are made here. */
static struct outcome compile(const char *compiler, const char *source, const char *flags)
{
    const char *target = g_str_equal(compiler, CLANG)
                             ? "--target=thumbv7em-none-eabi -fshort-enums "
                               "-idirafter /usr/include/newlib"
                             : "";
    g_auto(GStrv) words = NULL;
    cr_assert(g_shell_parse_argv(
        text("%s %s -mcpu=cortex-m4 -mthumb -mfloat-abi=soft -Os -Werror -I/usr/include/stb -I'%s' "
             "-I'%s/include' %s -c '%s/%s.c'",
             compiler, target, PROFD_SOURCE_DIR, PROFD_SOURCE_DIR, flags, LOAD_SOURCES, source),
        NULL, &words, NULL));
    return run((const char *const *)words);
}

static void compile_all(const char *compiler, const char *const *sources, const char *flags)
{
    for (size_t i = 0; sources[i]; i++) {
        struct outcome outcome = compile(compiler, sources[i], flags);
        cr_expect_eq(outcome.status, 0, "%s", outcome.err);
    }
}

/* One early snapshot leaves the most undecided. */
static const char *train(const char *compiler, const char *const *sources)
{
    compile_all(compiler, sources, run_ok(WORDS(PROFD, "flags", "pgo", "--cc", compiler)));
    g_autofree char *folder = g_get_current_dir();
    const char *link_flags[8] = {NULL};
    size_t count = 0;
    for (; sources[count]; count++)
        link_flags[count] = text("%s/%s.o", folder, sources[count]);
    link_flags[count] = "-Wl,--start-group,-lc_nano,-lnosys,-lgcc,--end-group";
    const char *elf = FIRMWARE(.sources = WORDS(NULL), .plain_sources = WORDS("load/kernel.c"),
                               .compiler = compiler, .mode = "pgo", .link_flags = link_flags);
    struct board *board = load_start(elf, BOARD_STLINK_V2, LOAD_TASKS, 2);
    record(elf, LIVE_STORE, 1);
    board_stop(board);
    return elf;
}

Test(pgo, a_profile_under_load_builds_with_clang)
{
    train(CLANG, LOAD);
    run_ok(WORDS(PROFD, "export", "profraw", "-o", "board.profraw"));
    run_ok(WORDS("llvm-profdata-19", "merge", "board.profraw", "-o", "board.profdata"));
    compile_all(CLANG, LOAD,
                "-fprofile-use=board.profdata -mllvm -disable-vp -S -emit-llvm -Qunused-arguments");
    assert_contains(read_file("printing.ll", NULL), "function_entry_count");
}

Test(pgo, a_profile_under_load_builds_with_gcc_given_its_notes)
{
    const char *elf = train(ARM_GCC, LOAD);
    run_ok(WORDS(PROFD, "export", "gcda", "-o", "profile"));
    compile_all(ARM_GCC, LOAD, GCC_USE);

    cr_assert(g_unlink("printing.gcno") == 0);
    struct board *board = load_start(elf, BOARD_STLINK_V2, LOAD_TASKS, 2);
    record(elf, LIVE_STORE, 1);
    board_stop(board);
    struct outcome outcome = run(WORDS(PROFD, "export", "gcda", "-o", "as-read"));
    assert_contains(outcome.err, "no usable .gcno file");
    assert_contains(outcome.err, "-fprofile-correction");
    outcome = compile(ARM_GCC, "printing", "-fprofile-use=as-read -fno-profile-values");
    assert_contains(outcome.err, "corrupted profile info");
}

Test(pgo, gcc_accepts_a_function_whose_few_calls_are_all_undecided)
{
    train(ARM_GCC, WORDS("rare"));
    struct result result = result_open(LIVE_STORE, NULL, NULL);
    const struct function_counts *rare =
        (const struct function_counts *)result.counts->functions->data;
    while (!g_str_equal(rare->function->name, "rare"))
        rare++;
    cr_assert(rare->calls == 0 && rare->undecided > 0);
    result_close(result);
    run_ok(WORDS(PROFD, "export", "gcda", "-o", "profile"));
    compile_all(ARM_GCC, WORDS("rare"), GCC_USE);
}
