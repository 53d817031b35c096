#include "tests/support/recipes.h"
#include "tests/suites/daily/common.h"

TestSuite(recipes, .init = scratch_enter, .fini = scratch_leave);

static void use_firmware(const char *elf)
{
    remove("firmware.elf");
    cr_assert_eq(symlink(elf, "firmware.elf"), 0);
}

/* A script that has the board do one round, as a hardware test would. */
static void write_test(struct board *board, const char *path, uint32_t input)
{
    write_script(path, text("VIRTUAL_BOARD=%s virtual-board --send 'input %u; run-to-rest'",
                            board_socket(board), input));
}

static struct process *start_recording(void)
{
    struct process *recorder = process_start(recipe_words("What is it doing", 0));
    process_await(recorder, " through ");
    return recorder;
}

Test(recipes, what_is_it_doing_now)
{
    use_firmware(OLD_BUILD(CLANG));
    struct board *board = board_ready("firmware.elf");
    struct process *recorder = start_recording();
    rounds_run(board, 7);
    recording_mark("done");
    const char *shown = run_ok(recipe_words("What is it doing", 1));
    recording_stop(recorder);
    board_stop(board);
    assert_contains(shown, "profd: recording;");
    cr_assert(g_regex_match_simple(" 21 +1/1  flush \\(receiver.c\\)", shown, 0, 0), "%s", shown);
}

Test(recipes, what_did_that_button_press_run)
{
    use_firmware(OLD_BUILD(CLANG));
    struct board *board = board_ready("firmware.elf");
    rounds_run(board, 5);
    struct process *recorder = start_recording();
    run_ok(recipe_words("What did that button", 0));
    rounds_run(board, BUTTON);
    const char *shown = run_ok(recipe_words("What did that button", 1));
    recording_stop(recorder);
    board_stop(board);
    cr_assert(g_regex_match_simple("function\n.* 1 +1/1  on_button", shown, 0, 0), "%s", shown);
    assert_contains(read_file("press.info", NULL), "FNDA:1,on_button\n");
    assert_contains(read_file("press.info", NULL), "FNDA:0,sample\n");
}

Test(recipes, what_do_my_hardware_tests_cover)
{
    use_firmware(OLD_BUILD(CLANG));
    struct board *board = board_ready("firmware.elf");
    rounds_run(board, 100);
    cr_assert_eq(g_mkdir_with_parents("tests", 0777), 0);
    write_test(board, "tests/button", BUTTON);
    write_test(board, "tests/sampling", 3);
    write_script("run-tests",
                 text("tests/sampling\nprofd borrow -- env VIRTUAL_BOARD=%s virtual-board --send "
                      "'reset; run-to-rest'\ntests/sampling\ntests/button",
                      board_socket(board)));
    run_ok(recipe_words("What do my hardware", 0));
    assert_contains(read_file("all.info", NULL), "FNDA:6,sample\n");
    assert_contains(read_file("all.info", NULL), "FNDA:1,on_button\n");

    run_ok(recipe_words("What do my hardware", 1));
    assert_contains(read_file("button.info", NULL), "FNDA:1,on_button\n");
    assert_contains(read_file("button.info", NULL), "FNDA:0,sample\n");
    assert_contains(read_file("sampling.info", NULL), "FNDA:0,on_button\n");
    assert_contains(read_file("sampling.info", NULL), "FNDA:3,sample\n");
    board_stop(board);
}

Test(recipes, did_this_change_make_it_worse)
{
    use_firmware(OLD_BUILD(CLANG));
    struct board *board = board_ready("firmware.elf");
    write_test(board, "run-tests", BUTTON + 4);
    run_ok(recipe_words("Did this change", 0));
    assert_contains(run_ok(recipe_words("Did this change", 1)), "PASSED");

    use_firmware(NEW_BUILD(CLANG));
    board_reflash(board, NEW_BUILD(CLANG));
    board_run_to_rest(board);
    struct outcome outcome = run(recipe_words("Did this change", 1));
    board_stop(board);
    cr_assert_eq(outcome.status, 1, "%s", outcome.err);
    assert_contains(outcome.out, "FAILED: checksum: calls rose from 4 to 8\n");
    cr_assert_null(strstr(outcome.out, "incomplete"), "the gaps between runs are in no window");
}
