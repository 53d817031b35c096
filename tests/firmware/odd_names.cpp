// Names and text that a web page must not take for markup. Each round calls marquee<script>().
extern "C" {
#include "profd/agent.h"
#include "tests/board/test_port.h"
}

struct script {
};
static volatile unsigned sink;

// </script><img src=x onerror="document.title='broken'">
template <typename Tag> __attribute__((noinline)) void marquee(unsigned round)
{
    if (round % 2)
        sink = sink + 1; // odd rounds
}

__attribute__((noinline, used)) void never_called()
{
    sink = 0; // never
}

int main()
{
    profd_init();
    for (;;) {
        for (unsigned round = test_input(); round > 0; round--)
            marquee<script>(round);
        if (sink > 1000)
            never_called();
        test_rest();
    }
}
