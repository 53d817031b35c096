// Marks in a template and in an inline function, and the hooks that a compiler plugin calls.
#include "profd/agent.h"
#include "profd/trace.h"

namespace sensors
{
template <typename Sample> __attribute__((noinline)) void report(Sample sample)
{
    PROFD_SPAN_BEGIN(report);
    PROFD_VALUE(sample, sample);
    PROFD_SPAN_END(report);
}

inline void finish()
{
    PROFD_SPAN_END(all);
}
} // namespace sensors

extern "C" void planted();

static const struct {
    uint16_t action, column;
    uint32_t line;
    void (*function)();
    uint32_t file;
} site __attribute__((section(".profd.sites.planted"), aligned(16))) = {PROFD_ACTION_FUNCTION_BEGIN,
                                                                        0, __LINE__, planted, 0};

void planted()
{
    profd_trace_enter((void *)planted, (const profd_site *)&site);
    sensors::report(7);
    sensors::report('a');
    profd_trace_exit((void *)planted, (const profd_site *)&site);
}

extern "C" int main()
{
    profd_init();
    PROFD_SPAN_BEGIN(all);
    planted();
    PROFD_TRACE_SET(PROFD_SETTING_MAX_DEPTH);
    planted();
    sensors::finish();
    return 0;
}
