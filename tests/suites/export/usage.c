/* What all formats share: options, outputs and the stock tools. */
#include "tests/suites/export/steps.h"

#include "daemon/export/export.h"

#include <glib/gstdio.h>

TestSuite(usage, .init = scratch_enter, .fini = scratch_leave);

static void record_clang(void)
{
    run_line("cp '%s' firmware.elf", FIRMWARE(.sources = WORDS("known_counts.c")));
    record_once("firmware.elf");
}

Test(usage, help_lists_every_format_and_bad_usage_exits_with_2)
{
    const char *help = run_ok(WORDS(PROFD, "export", "--help"));
    for (const struct export_format *const *format = export_formats; *format; format++)
        assert_contains(help, (*format)->summary);
    run_fails(WORDS(PROFD, "export", "html", "-o", "out"), 2, "the formats are profraw, gcda");
    run_fails(WORDS(PROFD, "export", "lcov"), 2, "-o PATH");
    run_fails(WORDS(PROFD, "export", "gcda", "-o", "out", "--kind", "ir"), 2, "no option of gcda");
    run_fails(WORDS(PROFD, "export", "lcov", "-o", "out"), 1, "profd.db");
    cr_assert_str_eq(run_line("ls"), "");
}

Test(usage, an_export_never_replaces_the_store_or_an_elf)
{
    record_clang();
    run_line("ln -s profd.db alias");
    run_line("cp profd.db other.db");
    const char *sums = run_line("md5sum profd.db other.db firmware.elf");
    for (const char *const *path = WORDS("profd.db", "./alias", "profd.db-wal"); *path; path++)
        run_fails(WORDS(PROFD, "export", "profraw", "-o", *path), 1, "is the store");
    run_fails(WORDS(PROFD, "export", "profraw", "-o", "other.db"), 1, "is a database");
    run_fails(WORDS(PROFD, "export", "lcov", "-o", "firmware.elf"), 1, "is an ELF");
    cr_assert_str_eq(run_line("md5sum profd.db other.db firmware.elf"), sums);
}

Test(usage, a_failed_export_leaves_the_old_file_and_nothing_else)
{
    record_clang();
    g_mkdir("out", 0777);
    write_file("out/lines.info", "old", -1);
    g_setenv("TMPDIR", "out", true);
    run_fails(WORDS(PROFD, "export", "lcov", "-o", "out/lines.info", "--llvm-profdata",
                    "llvm-profdata-14"),
              1, "llvm-profdata-14 failed: ");
    cr_assert_str_eq(read_file("out/lines.info", NULL), "old");
    cr_assert_str_eq(run_line("ls -A out"), "lines.info\n");

    run_fails(WORDS(PROFD, "export", "profraw", "-o", "/dev/full"), 1, "No space left");
    run_fails(WORDS(PROFD, "export", "profraw", "-o", "out"), 1, "Is a directory");
    run_fails(WORDS(PROFD, "export", "profraw", "-o", "absent/file"), 1,
              "cannot write absent/file");
    run_fails(WORDS(PROFD, "export", "gcda", "-o", "-"), 2, "give -o a folder");
    run_fails(WORDS(PROFD, "export", "gcda", "-o", "out"), 1, "export profraw");
}

Test(usage, lcov_needs_only_the_store)
{
    write_file("main.c", read_file(PROGRAMS "known_counts.c", NULL), -1);
    record_once(link_object("clang-19", compile_object("clang-19", "main.c", "main.o",
                                                       mode_flags("clang-19", "coverage"))));
    run_line("rm main.c main.o");
    g_mkdir("else where", 0777);
    g_rename("profd.db", "else where/-copy.db");
    struct outcome outcome =
        run(WORDS(PROFD, "export", "lcov", "--store", "else where/-copy.db", "-o", "-"));
    cr_assert_str_eq(outcome.err, "");
    assert_contains(outcome.out, "FNDA:100,classify\n");
}

Test(usage, tools_are_found_by_version_and_a_missing_one_names_its_package)
{
    record_clang();
    g_autofree char *here = g_get_current_dir();
    const char *const *export =
        WORDS("env", text("PATH=%s", here), PROFD, "export", "lcov", "-o", "-");
    run_line("ln -s /usr/bin/llvm-cov-14 llvm-cov");
    run_fails(export, 1, "install the package llvm-19");

    run_line("ln -sf /usr/bin/llvm-cov-19 llvm-cov");
    run_line("ln -s /usr/bin/llvm-profdata-19 llvm-profdata");
    assert_commented_counts(run_ok(export), "known_counts.c", 1);

    run_line("rm llvm-cov llvm-profdata");
    run_line("ln -s /usr/bin/llvm-cov-22 /usr/bin/llvm-profdata-22 .");
    assert_commented_counts(run_ok(export), "known_counts.c", 1);

    record_once(FIRMWARE(.sources = WORDS("known_counts.c"), .compiler = ARM_GCC));
    run_line("ln -s /usr/bin/gcov-11 gcov");
    run_fails(export, 1, "install the package gcc-12");
    run_fails(WORDS(PROFD, "export", "profraw", "-o", "-"), 1, "no clang counters");
}
