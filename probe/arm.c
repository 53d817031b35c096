#include "probe/arm.h"

#include <glib.h>

bool arm_is_cortex_m(uint32_t cpuid)
{
    unsigned architecture = cpuid >> 16 & 0xF;
    return architecture == 0xC || architecture == 0xF;
}

const struct arm_core *arm_core_of(uint32_t cpuid)
{
    static const struct arm_core cores[] = {
        {"Cortex-M0", 0x4100C200, 1024, false},   {"Cortex-M0+", 0x4100C600, 1024, false},
        {"Cortex-M1", 0x4100C210, 1024, false},   {"Cortex-M3", 0x4100C230, 4096, false},
        {"Cortex-M4", 0x4100C240, 4096, false},   {"Cortex-M7", 0x4100C270, 1024, true},
        {"Cortex-M23", 0x4100D200, 1024, false},  {"Cortex-M33", 0x4100D210, 1024, false},
        {"Cortex-M35P", 0x4100D310, 1024, false}, {"Cortex-M52", 0x6300D240, 1024, true},
        {"Cortex-M55", 0x4100D220, 1024, true},   {"Cortex-M85", 0x4100D230, 1024, true},
        {"STAR-MC1", 0x63001320, 1024, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
        if (cores[i].maker_and_part == (cpuid & 0xFF00FFF0U))
            return &cores[i];
    return NULL;
}
