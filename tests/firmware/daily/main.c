/*
 * Each time it is let go, samples as often as the input says and then rests. With -DCHANGED it is
 * a later build: checksum() is slower and runs twice as often, and one function replaces another.
 */
#include "profd/agent.h"
#include "tests/board/test_port.h"

#define WHOLE __attribute__((noinline))
#define BUTTON 0x100u

#ifdef CHANGED
#define ROUNDS 2
#define FILTER new_filter
#else
#define ROUNDS 1
#define FILTER old_filter
#endif

volatile unsigned sink;
void send(void);
void receive(void);

WHOLE void on_button(void)
{
    sink = 0;
}

WHOLE void FILTER(void)
{
    sink += 2;
}

WHOLE void checksum(void)
{
    for (volatile unsigned i = 0; i < 100 * ROUNDS; i++)
        sink++;
}

WHOLE void sample(void)
{
    FILTER();
    for (volatile unsigned i = 0; i < ROUNDS; i++)
        checksum();
    send();
    receive();
}

int main(void)
{
    profd_init();
    for (;;) {
        test_rest();
        if (test_input() & BUTTON)
            on_button();
#ifdef OTHERWISE
        else
            sink++;
#endif
        for (unsigned round = test_input() % BUTTON; round > 0; round--)
            sample();
    }
}
