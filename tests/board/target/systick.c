#include "tests/board/target/systick.h"

#define CONTROL SYSTICK_BASE
#define RELOAD (SYSTICK_BASE + 4)
#define CURRENT (SYSTICK_BASE + 8)

#define ENABLE 1U
#define INTERRUPT 2U
#define CORE_CLOCK 4U
#define COUNTED_TO_ZERO (1U << 16)

static uint64_t cycles_per_tick(const struct systick *systick)
{
    return systick->control & CORE_CLOCK ? 1 : 8;
}

static void start(struct systick *systick, uint32_t value, uint64_t now)
{
    uint32_t top = value ? value : systick->reload;
    systick->value = value;
    systick->period = systick->control & ENABLE && top ? top + 1 : 0;
    systick->zero_at = now + (value ? value : systick->period) * cycles_per_tick(systick);
}

static uint32_t current(const struct systick *systick, uint64_t now)
{
    if (!systick->period)
        return systick->value;
    uint64_t tick = cycles_per_tick(systick);
    return (uint32_t)((systick->zero_at - now + tick - 1) / tick % systick->period);
}

bool systick_update(struct systick *systick, uint64_t now)
{
    if (!systick->period || now < systick->zero_at)
        return false;
    uint64_t round = (systick->reload + 1) * cycles_per_tick(systick);
    start(systick, 0, now - (now - systick->zero_at) % round);
    systick->control |= COUNTED_TO_ZERO;
    return systick->control & INTERRUPT;
}

uint64_t systick_next_interrupt(const struct systick *systick)
{
    return systick->period && systick->control & INTERRUPT ? systick->zero_at : UINT64_MAX;
}

uint32_t systick_read(struct systick *systick, uint32_t address, uint64_t now)
{
    uint32_t control = systick->control;
    switch (address) {
    case CONTROL:
        systick->control &= ~COUNTED_TO_ZERO;
        return control;
    case RELOAD:
        return systick->reload;
    case CURRENT:
        return current(systick, now);
    default:
        return 0;
    }
}

void systick_write(struct systick *systick, uint32_t address, uint32_t value, uint64_t now)
{
    uint32_t count = current(systick, now);
    if (address == CONTROL) {
        systick->control &= COUNTED_TO_ZERO;
        systick->control |= value & (ENABLE | INTERRUPT | CORE_CLOCK);
    } else if (address == RELOAD) {
        systick->reload = value & 0xffffff;
    } else if (address == CURRENT) {
        systick->control &= ~COUNTED_TO_ZERO;
        count = 0;
    }
    start(systick, count, now);
}
