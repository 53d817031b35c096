#include "tests/suites/links/common.h"

TestSuite(doctor, .init = scratch_enter, .fini = scratch_leave);

Test(doctor, finds_the_agent_over_the_boards_own_links)
{
    struct board *board = linked_board(PLAIN_KNOWN_COUNTS);
    for (const char *const *spec = OWN_SPECS; *spec; spec++) {
        const char *report = run_ok(WORDS((PROFD), "doctor", "--probe", *spec));
        assert_contains(report, "core        skipped");
        assert_contains(report, "agent       ok");
    }
    board_stop(board);
}
