/* Prints its own loop events: [ for a begin, * for an iteration and ] for an end. */
#include "profd/trace.h"

extern "C" int putchar(int letter);

PROFD_UNTRACED void profd_trace_site(uint32_t word)
{
    putchar("][*"[word & PROFD_ACTION_MASK]);
}

struct Guard {
    ~Guard()
    {
        putchar('~');
    }
};

static void throw_if(bool condition)
{
    if (condition)
        throw 0;
}

static void catches()
{
    for (int i = 0; i < 2; i++) {
        try {
            for (int j = 0; j < 3; j++) {
                Guard guard;
                throw_if(j == 1);
            }
        } catch (int) {
            putchar('c');
        }
    }
}

static void passes_on()
{
    for (;;) {
        Guard outer;
        for (int j = 0; j < 3; j++) {
            Guard inner;
            throw_if(j == 1);
        }
    }
}

static void leaves_from_handler()
{
    while (true) {
        try {
            throw_if(true);
        } catch (...) {
            putchar('c');
            break;
        }
    }
    int turns = 2;
    do
        try {
            throw_if(true);
        } catch (int) {
            putchar('c');
        }
    while (--turns);
}

int main() // NOLINT(bugprone-exception-escape)
{
    catches();
    try {
        passes_on();
    } catch (int) {
        putchar('c');
    }
    leaves_from_handler();
}
