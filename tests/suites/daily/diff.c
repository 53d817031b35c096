#include "tests/suites/daily/common.h"

TestSuite(diff, .init = scratch_enter, .fini = scratch_leave);

#define DIFF (PROFD), "diff"
#define ANY_GATE "--max-calls-rise", "1000000"

static void assert_gate_fails(const char *const *words, const char *reason)
{
    struct outcome outcome = run(words);
    cr_assert_eq(outcome.status, 1, "%s%s", outcome.out, outcome.err);
    assert_contains(outcome.out, text("FAILED: %s", reason));
}

static void assert_builds_differ(void)
{
    json_t *result = run_json(WORDS(DIFF, "old.db", "new.db", "--json", "--all"));
    cr_assert_eq(number(function_in(result, "checksum", NULL), "a.calls"), 2);
    cr_assert_eq(number(function_in(result, "checksum", NULL), "b.calls"), 4);
    cr_assert_eq(number(function_in(result, "flush", "receiver.c"), "a.calls"), 6);
    cr_assert_eq(number(function_in(result, "flush", "receiver.c"), "b.calls"), 8);
    cr_assert_eq(number(function_in(result, "flush", "sender.c"), "a.calls"), 2);
    cr_assert_eq(number(function_in(result, "flush", "sender.c"), "b.calls"), 2);
    cr_assert_str_eq(string(function_in(result, "old_filter", NULL), "change"), "removed");
    cr_assert_str_eq(string(function_in(result, "new_filter", NULL), "change"), "added");
}

Test(diff, functions_match_across_builds_of_either_compiler)
{
    for (const char *const *compiler = WORDS("clang-19", ARM_GCC); *compiler; compiler++) {
        remove("old.db");
        remove("new.db");
        record_round("old.db", OLD_BUILD(.compiler = *compiler), 2);
        record_round("new.db", NEW_BUILD(.compiler = *compiler), 2);
        assert_builds_differ();
    }
    const char *shown = run_ok(WORDS(DIFF, "old.db", "new.db"));
    assert_contains(shown, "2 -> 4 (+100.0%)  checksum  main.c:");
    assert_contains(shown, "Functions: 3 changed, 1 added, 1 removed, 5 the same");
    run_ok(WORDS(DIFF, "old.db", "new.db", "--max-calls-rise", "100%"));
    assert_gate_fails(WORDS(DIFF, "old.db", "new.db", "--max-calls-rise", "99.9"),
                      "checksum: calls");
    run_ok(WORDS(DIFF, "old.db", "new.db", "--max-calls-rise", "50", "--min-calls", "5"));
    assert_gate_fails(WORDS(DIFF, "old.db", "new.db", "--max-time-rise", "5"),
                      "--max-time-rise has nothing");
}

Test(diff, time_is_that_of_a_call_and_lost_events_fail)
{
    record_round("old.db", OLD_BUILD(.mode = "trace"), 2);
    record_round("new.db", NEW_BUILD(.mode = "trace"), 2);
    assert_builds_differ();
    /* checksum() takes twice as long, and sample() calls it twice as often. */
    assert_gate_fails(WORDS(DIFF, "old.db", "new.db", "--ticks", "--max-time-rise", "80"),
                      "checksum: the time of a call");
    run_ok(WORDS(DIFF, "old.db", "new.db", "--ticks", "--max-time-rise", "300"));
    run_ok(WORDS(DIFF, "old.db", "new.db", "--clock", "1MHz", "--max-time-rise", "80", "--min-time",
                 "1s"));
    record_round("flood.db", OLD_BUILD(.mode = "trace"), 255);
    assert_gate_fails(WORDS(DIFF, "old.db", "flood.db", ANY_GATE), "B is incomplete");
    assert_contains(run_ok(WORDS(DIFF, "old.db", "flood.db")), "events lost");
}

Test(diff, any_mark_or_file_can_name_a_side)
{
    const char *elf = OLD_BUILD(CLANG);
    struct board *board = board_ready(elf);
    struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", elf));
    recording_mark("me@home..\\ 1.");
    rounds_run(board, BUTTON + 1);
    recording_mark("second");
    rounds_run(board, 2);
    recording_mark("idle");
    recording_mark("last");
    recording_stop(recorder);
    board_stop(board);

#define FIRST "@me@home\\.\\.\\\\ 1\\."
    json_t *result = run_json(WORDS(DIFF, FIRST, "@second", "--json"));
    cr_assert_eq(number(function_in(result, "sample", NULL), "a.calls"), 1);
    cr_assert_eq(number(function_in(result, "sample", NULL), "b.calls"), 2);
    assert_gate_fails(WORDS(DIFF, FIRST, "@second", "--max-coverage-drop", "1"), "coverage fell");
    assert_gate_fails(WORDS(DIFF, FIRST, "@second", "--max-function-drop", "99"),
                      "on_button: regions");
    run_ok(WORDS(DIFF, "@second", FIRST, "--max-coverage-drop", "0", "--max-function-drop", "0"));
    assert_gate_fails(WORDS(DIFF, "@second", "@idle", ANY_GATE), "nothing ran in B");
    run_fails(WORDS(DIFF, "@second", "@last..last"), 1, "B: the window is empty");
    run_fails(WORDS(DIFF, "second", "idle"), 1, "as in '@second'");
    run_fails(WORDS(DIFF, "@third", "@idle"), 1, "no mark 'third'");
    run_fails(WORDS(DIFF, "@1..2..3", "@idle"), 2, "two '..'");
    run_fails(WORDS(DIFF, "@1..", "@2..", "--max-calls-rise", "nan"), 2, "a percentage");

    cr_assert_eq(rename("profd.db", "rig@2..db"), 0);
    run_fails(WORDS(DIFF, "rig@2..db", "rig@2..db"), 2, "is a file, but reads as a window");
    result = run_json(WORDS(DIFF, "rig\\@2..db@..second", "rig\\@2..db", "--json"));
    cr_assert_eq(number(function_in(result, "sample", NULL), "a.calls"), 1);
    cr_assert_eq(number(function_in(result, "sample", NULL), "b.calls"), 3);
}

Test(diff, only_gaps_that_lose_data_fail)
{
    const char *elf = OLD_BUILD(CLANG);
    struct board *board = board_ready(elf);
    for (const char *const *mark = WORDS("first", "same-boot", "next-boot"); *mark; mark++) {
        if (g_str_equal(*mark, "next-boot")) {
            board_reset(board);
            board_run_to_rest(board);
        }
        struct process *recorder = recording_start(WORDS("--probe", "stlink", "--elf", elf));
        recording_mark(*mark);
        rounds_run(board, 1);
        recording_stop(recorder);
    }
    board_stop(board);
    cr_assert_eq(logged_count("gaps"), 2);
    assert_contains(run_ok(WORDS(DIFF, "@first", "@next-boot", ANY_GATE)),
                    "1 gap with no counts lost");
    assert_gate_fails(WORDS(DIFF, "@first", "@same-boot", ANY_GATE), "B is incomplete: 1 gap");
    assert_gate_fails(WORDS(DIFF, "profd.db", "@first", ANY_GATE), "A is incomplete");
}

Test(diff, undecided_regions_are_not_held_against_a_change)
{
    /* While main() waits, its counters cannot tell one run of the `else` from none. */
    const char *elf = OLD_BUILD(.compile_flags = WORDS("-DOTHERWISE"));
    record_round("early.db", elf, BUTTON + 1);
    struct board *board = board_ready(elf);
    for (int i = 0; i < 20; i++)
        rounds_run(board, i ? 1 : BUTTON);
    run_ok(
        WORDS((PROFD), "--probe", "stlink", "--elf", elf, "--count", "1", "--store", "still.db"));
    board_stop(board);
    json_t *result = run_json(WORDS(DIFF, "still.db", "early.db", "--json", "--max-coverage-drop",
                                    "0", "--max-function-drop", "0"));
    cr_assert_gt(number(result, "b.totals.undecided"), 0);
    cr_assert_lt(number(result, "b.totals.regions_run"), number(result, "a.totals.regions_run"));
}
