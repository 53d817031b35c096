#include "tests/support/process.h"

#include "daemon/cli/commands.h"

#include <criterion/criterion.h>

TestSuite(usage, .init = scratch_enter, .fini = scratch_leave);

Test(usage, bad_usage_exits_with_2_and_says_where_to_look)
{
    run_fails(WORDS(PROFD), 2, "profd --help");
    run_fails(WORDS(PROFD, "frobnicate"), 2, "unknown command 'frobnicate'");
}

Test(usage, every_command_is_listed_and_takes_help_and_store)
{
    const char *overview = run_ok(WORDS(PROFD, "--help"));
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        assert_contains(overview, name);
        assert_contains(run_ok(WORDS(PROFD, name, "--help")), "--store");
        run_fails(WORDS(PROFD, name, "--frobnicate"), 2, "--frobnicate");
    }
}
