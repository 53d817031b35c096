/* Every way into and out of a loop. tests/suites/plugins/counts.c has the arithmetic. */
#include "profd/agent.h"
#include "profd/trace.h"
#include "tests/firmware/loops/shared.h"

static void nested(void)
{
    for (int i = 0; i < unknown(4); i++) {
        int left = i;
        while (left--) {
            int turns = 0;
            do {
                depth(3);
            } while (++turns < 3);
        }
        depth(1);
    }
    depth(0);
}

static void breaks(void)
{
    for (int i = 0; i < 100; i++) {
        if (i == unknown(6)) {
            depth(1);
            break;
        }
    }
    depth(0);
}

static void continues(void)
{
    int i = 0;
    while (i++ < unknown(9)) {
        if (i % 2)
            continue;
        depth(1);
    }
    do {
        if (i % 3)
            continue;
        depth(1);
    } while (--i);
}

static void goes_out(void)
{
    for (int i = 0; i < 10; i++) {
        for (int j = 0; j < 5; j++) {
            if (j == 3)
                goto next;
            if (i == unknown(2))
                goto out;
        }
    next:
        depth(1);
    }
out:
    depth(0);
}

static void goes_in(int jump)
{
    int i = 0, j = 1;
    if (jump)
        goto middle;
    for (; i < 2; i++) {
        for (j = 0; j < 3; j++) {
            depth(2);
        middle:
            depth(2);
        }
    }
}

static void duffs_device(int count)
{
    int rounds = (count + 2) / 3;
    switch (count % 3) {
    default:
        do {
            depth(1);
            __attribute__((fallthrough));
        case 2:
            depth(1);
            __attribute__((fallthrough));
        case 1:
            depth(1);
        } while (--rounds);
    }
}

static int returns(int wanted)
{
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            if (4 * i + j == wanted) {
                for (int k = 0; k < 2; k++)
                    depth(3);
                return i;
            }
        }
    }
    return -1;
}

static int endless(void)
{
    int i = 0;
    for (;;) {
        if (++i == unknown(3))
            break;
    }
    while (1) {
        if (++i < unknown(8))
            continue;
        depth(1);
        return i;
    }
}

static void no_loops(void)
{
    do {
        if (unknown(0))
            break;
        depth(0);
    } while (0);
    while (0)
        depth(1);
    for (;;) {
        depth(0);
        break;
    }
    int i = 0;
again:
    depth(0);
    if (++i < unknown(3))
        goto again;
}

static void switches(void)
{
    for (int i = 0; i < unknown(20); i++) {
        switch (i % 4) {
        case 0:
            continue;
        case 1:
            for (int j = 0; j < 2; j++)
                depth(2);
            break;
        default:
            if (i == 10)
                return;
        }
        depth(1);
    }
}

static inline __attribute__((always_inline)) void inlined(int count)
{
    for (int i = 0; i < count; i++)
        depth(1);
}

static void recurses(int levels) // NOLINT(misc-no-recursion)
{
    for (int i = 0; i < levels; i++)
        recurses(levels - 1);
}

#define TWICE(count)                                                                               \
    for (int i = 0; i < (count); i++)                                                              \
        depth(1);                                                                                  \
    for (int i = 0; i < 2 * (count); i++)                                                          \
    depth(1)

static void from_macro(void)
{
    TWICE(3);
}

PROFD_UNTRACED static void untraced(void)
{
    for (int i = 0; i < unknown(3); i++)
        (void)test_input();
}

void never_called(void)
{
    while (unknown(0))
        depth(1);
}

int main(void)
{
    profd_init();
    nested();
    breaks();
    continues();
    goes_out();
    goes_in(unknown(0));
    goes_in(unknown(1));
    duffs_device(unknown(9));
    duffs_device(unknown(7));
    returns(unknown(6));
    returns(unknown(99));
    endless();
    no_loops();
    switches();
    for (int i = 0; i < 3; i++)
        inlined(i);
    inlined(5);
    recurses(unknown(3));
    from_macro();
    untraced();
    in_c_header(2);
    run_classes();
    run_elsewhere();
    run_more_c();
    return 0;
}
