#include "tests/suites/agent/common.h"

struct firmware *load_elf(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct firmware *firmware = firmware_load(path, &error);
    cr_assert(firmware, "%s", error ? error->message : "");
    return firmware;
}

uint32_t address_of(const struct firmware *firmware, const char *symbol)
{
    uint64_t address = 0;
    cr_assert(firmware_symbol(firmware, symbol, &address, NULL), "no symbol %s", symbol);
    return (uint32_t)address;
}

const char *record(const char *elf, unsigned count)
{
    struct outcome outcome = run(WORDS((PROFD), "--probe", "stlink", "--every", "1ms", "--count",
                                       text("%u", count), elf ? "--elf" : NULL, elf));
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return outcome.err;
}

const char *lcov_of(const char *elf)
{
    run_ok(WORDS((PROFD), "export", "lcov", "--elf", elf, "-o", "coverage.info"));
    return read_file("coverage.info", NULL);
}

void assert_known_counts(const char *lcov)
{
    assert_contains(lcov, "FNDA:1,main\n");
    assert_contains(lcov, "FNDA:100,classify\n");
    assert_contains(lcov, "FNDA:0,never_called\n");
    for (const char *const *count = WORDS("25", "75", "45", "41", "70"); *count; count++)
        assert_contains(lcov, text(",%s\nDA:", *count));
    cr_assert(!strstr(lcov, "/agent/pro"), "the agent is in the report:\n%s", lcov);
}
