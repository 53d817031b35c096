#include "tests/firmware/loops/shared.h"

namespace motor
{

struct Guard {
    Guard()
    {
        for (int i = 0; i < unknown(2); i++)
            depth(1);
    }
    ~Guard()
    {
        depth(0);
    }
};

struct Ramp {
    int steps[5];

    int operator()(int limit) const
    {
        for (int step : steps) {
            Guard guard;
            if (step > limit)
                return step;
        }
        return 0;
    }
};

} // namespace motor

static void declares()
{
    int left = unknown(4);
    while (int now = left--) {
        depth(now ? 1 : 0);
    }
    motor::Guard guards[3];
}

constexpr int triangle(int side)
{
    int sum = 0;
    for (int i = 1; i <= side; i++)
        sum += i;
    return sum;
}
static_assert(triangle(4) == 10, "a traced loop still runs at compile time");

void run_classes()
{
    const motor::Ramp ramp = {{1, 2, 3, 4, 5}};
    ramp(unknown(2));
    ramp(unknown(9));
    declares();
    triangle(unknown(6));
    in_header(3);
    repeat<short>(2);
    repeat<char>(7);
}
