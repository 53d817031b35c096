#include "profd/agent.h"

#ifdef __clang__
#define KEEP_WHOLE __attribute__((noinline))
#else
#define KEEP_WHOLE __attribute__((noipa))
#endif

static volatile int sink;

namespace gui
{

template <typename Number> KEEP_WHOLE Number twice(Number number)
{
    sink = 2;
    return number + number;
}

struct Widget {
    KEEP_WHOLE void draw() const
    {
        sink = size;
    }
    KEEP_WHOLE explicit Widget(int wanted);
    int size;
};

Widget::Widget(int wanted) : size(wanted)
{
    sink = 1;
}

} // namespace gui

int main()
{
    profd_init();
    const gui::Widget widget(sink);
    for (int i = 0; i < 3; i++)
        widget.draw();
    sink = gui::twice<int>(sink);
    return 0;
}
