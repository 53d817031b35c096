#include "tests/suites/check/findings.h"

static const char *field(const json_t *finding, const char *name)
{
    return json_string_value(json_object_get(finding, name));
}

void assert_fault(const char *elf, const char *severity, const char *code, const char *cure)
{
    struct outcome outcome = run(WORDS(PROFD, "check", "--json", elf));
    cr_assert_eq(outcome.status, 1, "%s%s", outcome.out, outcome.err);
    json_t *report = json_loads(outcome.out, 0, NULL);
    const json_t *finding = json_array_get(json_object_get(report, "findings"), 0);
    cr_assert(finding, "%s", outcome.err);
    cr_assert_str_eq(field(finding, "code"), code, "%s", outcome.out);
    cr_assert_str_eq(field(finding, "severity"), severity);
    assert_contains(field(finding, "message"), cure);
    json_decref(report);
}

const char *notes_of(const char *elf)
{
    const char *codes = "";
    size_t i;
    const json_t *finding;
    json_array_foreach (json_object_get(run_json(WORDS(PROFD, "check", "--json", elf)), "findings"),
                        i, finding)
        codes = text("%s%s ", codes, field(finding, "code"));
    return codes;
}
