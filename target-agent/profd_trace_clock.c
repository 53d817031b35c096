/* The clock that stamps the ring's records: 32 bits that rise and wrap. */
#include "profd_trace_internal.h"

#if defined(PROFD_TRACE) && PROFD_ROUTE == PROFD_ROUTE_RING

#if defined(PROFD_CYCLE_COUNTER)

#define DEMCR 0xe000edfcu
#define TRACE_ENABLE (1u << 24)
#define DWT_CONTROL 0xe0001000u
#define DWT_LOCK 0xe0001fb0u
#define UNLOCK_KEY 0xc5acce55u
#define COUNT_CYCLES 1u

PROFD_SMALL void profd_clock_start(void)
{
    PROFD_WORD_AT(DEMCR) |= TRACE_ENABLE;
    PROFD_WORD_AT(DWT_LOCK) = UNLOCK_KEY; /* a Cortex-M7 needs it; the others ignore it */
    PROFD_WORD_AT(DWT_CONTROL) |= COUNT_CYCLES;
    profd_trace.control.clock =
        PROFD_WORD_AT(DWT_CONTROL) & COUNT_CYCLES ? PROFD_CLOCK_ADDRESS : PROFD_CLOCK_MISSING;
}

#elif defined(PROFD_TRACE_SYSTICK)

#ifndef PROFD_CORTEX_M
#error "this processor has no SysTick; choose another clock with `profd flags trace --clock`"
#endif

#define SYSTICK_CONTROL 0xe000e010u
#define SYSTICK_RELOAD 0xe000e014u
#define SYSTICK_VALUE 0xe000e018u
#define ENABLE 1u
#define FROM_CORE_CLOCK 4u
#define LONGEST_RELOAD 0xffffffu
#define ICSR 0xe000ed04u
#define SYSTICK_PENDING (1u << 26)
#define SYSTICK_EXCEPTION 15u

void SysTick_Handler(void) __attribute__((weak));

/* Wraps are counted without COUNTFLAG, because reading that would hide it from the firmware. */
static struct {
    uint32_t base; /* the time of the last wrap */
    uint32_t elapsed;
    uint32_t reload;
    bool counted; /* the wrap that the handler has yet to finish with is in `base` */
    bool handler_is_traced;
} systick PROFD_CLEARED("trace_systick");

/* Firmware that wants SysTick for itself sets it up anew, and the clock follows. */
PROFD_SMALL void profd_clock_start(void)
{
    if (PROFD_WORD_AT(SYSTICK_CONTROL) & ENABLE)
        return;
    PROFD_WORD_AT(SYSTICK_RELOAD) = LONGEST_RELOAD;
    PROFD_WORD_AT(SYSTICK_VALUE) = 0;
    PROFD_WORD_AT(SYSTICK_CONTROL) = ENABLE | FROM_CORE_CLOCK;
    /* A Cortex-M0 need not have one. */
    if (!(PROFD_WORD_AT(SYSTICK_CONTROL) & ENABLE))
        profd_trace.control.clock = PROFD_CLOCK_MISSING;
}

static PROFD_UNMEASURED uint32_t read_systick(bool handler_begins, bool handler_ends)
{
    uint32_t reload = PROFD_WORD_AT(SYSTICK_RELOAD) & LONGEST_RELOAD;
    uint32_t value = PROFD_WORD_AT(SYSTICK_VALUE);
    bool pending = PROFD_WORD_AT(ICSR) & SYSTICK_PENDING;
    if (pending)
        value = PROFD_WORD_AT(SYSTICK_VALUE);
    uint32_t elapsed = value - 1 < reload ? reload + 1 - value : 0;
    if (reload != systick.reload) {
        systick.base += systick.elapsed;
        systick.reload = reload;
        systick.counted = false;
    } else if (elapsed < systick.elapsed) {
        systick.base += reload + 1;
        systick.counted = true;
    }
    if ((pending || handler_begins) && !systick.counted) {
        systick.base += reload + 1;
        systick.counted = true;
    }
    if (handler_ends)
        systick.counted = pending;
    systick.elapsed = elapsed;
    return systick.base + elapsed;
}

PROFD_UNMEASURED uint32_t profd_clock_read(uint32_t word)
{
    bool of_handler = (word | 1) == (uint32_t)(uintptr_t)SysTick_Handler;
    systick.handler_is_traced |= of_handler;
    return read_systick(of_handler && word & 1, of_handler && !(word & 1));
}

#else

PROFD_SMALL void profd_clock_start(void)
{
#ifdef PROFD_CLOCK_ADDRESS
    profd_trace.control.clock = PROFD_CLOCK_ADDRESS;
#endif
}

#endif

#if !defined(PROFD_TRACE_SYSTICK) && !defined(PROFD_CLOCK_ADDRESS)
PROFD_UNMEASURED uint32_t profd_clock_read(uint32_t word)
{
    (void)word;
#ifdef PROFD_TRACE_CLOCK_FUNCTION
    return profd_trace_clock();
#else
    uint32_t cycles;
    __asm__ volatile("csrr %0, mcycle" : "=r"(cycles));
    return cycles;
#endif
}
#endif

static uint32_t last_quarter PROFD_CLEARED("trace_quarter");

PROFD_SMALL void profd_clock_keep_alive(void)
{
#ifdef PROFD_CLOCK_ADDRESS
    uint32_t quarter = PROFD_WORD_AT(PROFD_CLOCK_ADDRESS) >> 30;
#else
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint32_t quarter = profd_clock_read(0) >> 30;
    PROFD_RESTORE_INTERRUPTS(saved);
#endif
    if (quarter != last_quarter) {
        last_quarter = quarter;
        profd_trace_emit(PROFD_WORD_TICK, 0);
    }
}

PROFD_UNMEASURED void profd_trace_tick(void)
{
#ifdef PROFD_TRACE_SYSTICK
    if (profd_exception_number() == SYSTICK_EXCEPTION && !systick.handler_is_traced) {
        uintptr_t saved;
        PROFD_MASK_INTERRUPTS(saved);
        read_systick(true, true);
        PROFD_RESTORE_INTERRUPTS(saved);
    }
#endif
    profd_clock_keep_alive();
}

#endif
