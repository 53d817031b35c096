/* Decides which events to send, by the setting and the call depth, and counts those that drop. */
#include "profd_trace_internal.h"

#ifdef PROFD_TRACE

#ifndef PROFD_TRACE_SETTING
#define PROFD_TRACE_SETTING PROFD_SETTING_ALL
#endif
#ifndef PROFD_TRACE_TASKS
#define PROFD_TRACE_TASKS 16
#endif
#ifndef PROFD_TRACE_REGISTER
#define PROFD_TRACE_REGISTER 0
#endif

#define STARTED 0x6b006b00u /* no usual fill pattern, and it fits in a Thumb-2 instruction */
#define EXCEPTIONS 128u
#define NMI 2u

__attribute__((used)) volatile struct profd_trace_memory profd_trace PROFD_CLEARED("trace");
PROFD_REGION(PROFD_REGION_TRACE_RING + PROFD_ROUTE - PROFD_ROUTE_RING, profd_trace);

/* A struct profd_trace_build. The link flags name it, so that a missing one explains itself. */
const struct {
    uint32_t route, width, register_address;
    const char *multiplier;
    uint32_t reserved[4];
} profd_agent_needs_the_trace_flags_too __attribute__((section(".profd.trace_build"), used)) = {
    PROFD_ROUTE, PROFD_TRACE_WIDTH, PROFD_TRACE_REGISTER, profd_trace_multiplier, {0}};

static struct {
    uint32_t started; /* hooks can run before start-up has cleared any RAM */
    uint32_t lost_told;
    uint32_t announced; /* interrupts that are open by PROFD_INTERRUPT_BEGIN */
    /* Each interrupt's own call depth, by its number. Only the slow path keeps it. */
    volatile union {
        uint8_t levels[EXCEPTIONS];
        uint32_t level_words[EXCEPTIONS / 4];
    };
} state PROFD_CLEARED("trace_state");

PROFD_SMALL void profd_trace_start(void)
{
#if PROFD_ROUTE == PROFD_ROUTE_RING
    profd_clock_start();
#endif
#if PROFD_TRACE_SETTING
    profd_trace.control.setting = PROFD_TRACE_SETTING;
#else
    profd_trace.control.fast = PROFD_FAST;
#endif
    state.started = STARTED;
}

PROFD_INLINE int32_t call_depth(void)
{
    return (int16_t)((profd_trace.control.head - profd_trace.control.tail) / PROFD_DEPTH_UNIT);
}

/* Follows the call depth. Returns the depth of the function that the event belongs to. */
PROFD_INLINE int32_t follow_depth(uint32_t word, uint32_t exception)
{
    uint32_t action = word & PROFD_ACTION_MASK;
#ifndef PROFD_CORTEX_M
    exception = state.announced;
    if (trace_word_is_site(word))
        state.announced += (uint32_t)(action == PROFD_ACTION_INTERRUPT_BEGIN) -
                           (action == PROFD_ACTION_INTERRUPT_END && state.announced);
#endif
    volatile uint8_t *own = &state.levels[exception % EXCEPTIONS];
    int32_t level = exception ? *own : call_depth();
    /* Interrupts and task switches pass any limit, so that tracks stay right. */
    if (trace_word_is_site(word))
        return action >= PROFD_ACTION_INTERRUPT_END ? 0 : level;
    int32_t step = word & 1 ? 1 : -1;
    profd_trace.control.head += (uint32_t)step * PROFD_DEPTH_UNIT;
    if (level + step >= 0)
        *own = (uint8_t)(level + step);
    return level + (int32_t)(word & 1);
}

static __attribute__((noinline)) PROFD_SMALL bool send(uint32_t word, uint32_t detail)
{
    uint32_t lost = profd_trace.control.lost;
    if (!profd_trace_send(word, detail, lost != state.lost_told))
        return false;
    state.lost_told = lost;
    return true;
}

PROFD_INLINE void select_and_send(uint32_t word, uint32_t detail, uint32_t exception)
{
    volatile struct profd_trace_control *control = &profd_trace.control;
    uint32_t wanted = control->setting;
    if (wanted != control->applied && send(PROFD_WORD_SETTING, wanted)) {
        control->applied = wanted;
        for (uint32_t i = 0; i < EXCEPTIONS / 4; i++)
            state.level_words[i] = 0;
    }
    uint32_t limit = control->applied;
    int32_t level = follow_depth(word, exception);
    bool is_tick = word == PROFD_WORD_TICK;
    if (is_tick || limit == PROFD_SETTING_ALL ||
        (limit < PROFD_SETTING_OFF && level <= (int32_t)limit))
        control->lost += !send(word, detail) && !is_tick;
#ifdef PROFD_TRACE_SYSTICK
    else
        profd_clock_read(word);
#endif
    control->fast = (wanted | limit) == 0 && control->lost == state.lost_told ? PROFD_FAST : 0;
}

__attribute__((used)) PROFD_SMALL void profd_trace_emit(uint32_t word, uint32_t detail)
{
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint32_t exception = profd_exception_number();
    /* An NMI that finds interrupts masked may have broken into the middle of another event. */
    if (saved && exception == NMI)
        profd_trace.control.lost_in_nmi++;
    else if (state.started == STARTED)
        select_and_send(word, detail, exception);
    PROFD_RESTORE_INTERRUPTS(saved);
}

PROFD_UNMEASURED void profd_trace_value(uint32_t word, uint32_t value)
{
    profd_trace_emit(word, value);
}

PROFD_SMALL void profd_trace_set(uint32_t setting)
{
    profd_trace.control.setting = setting;
    profd_trace.control.fast = 0;
}

/* The call depth of each task, so that a limit holds for each. The oldest entry makes room. */
static struct {
    uint32_t running;
    uint32_t newest;
    uint32_t ids[PROFD_TRACE_TASKS];
    int16_t depths[PROFD_TRACE_TASKS];
} tasks PROFD_CLEARED("trace_tasks");

PROFD_SMALL void profd_trace_task(uint32_t task)
{
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    if (state.started == STARTED) {
        profd_trace_emit(PROFD_WORD_TASK, task);
        int32_t depth = call_depth();
        tasks.depths[tasks.running] = (int16_t)depth;
        uint32_t slot = 0;
        while (slot < PROFD_TRACE_TASKS && tasks.ids[slot] != task)
            slot++;
        if (slot == PROFD_TRACE_TASKS) {
            slot = tasks.newest = tasks.newest + 1 < PROFD_TRACE_TASKS ? tasks.newest + 1 : 0;
            tasks.ids[slot] = task;
            tasks.depths[slot] = 0;
        }
        tasks.running = slot;
        profd_trace.control.head += (uint32_t)(tasks.depths[slot] - depth) * PROFD_DEPTH_UNIT;
    }
    PROFD_RESTORE_INTERRUPTS(saved);
}

#ifndef PROFD_FAST_HOOKS

__attribute__((used)) PROFD_UNMEASURED void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    profd_trace_emit((uint32_t)(uintptr_t)function | 1, 0);
}

__attribute__((used)) PROFD_UNMEASURED void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    profd_trace_emit((uint32_t)(uintptr_t)function & ~1u, 0);
}

__attribute__((used)) PROFD_UNMEASURED void profd_trace_enter(void *function,
                                                              const struct profd_site *site)
{
    profd_trace_emit((uint32_t)(uintptr_t)function | 1, (uint32_t)(uintptr_t)site);
}

__attribute__((used)) PROFD_UNMEASURED void profd_trace_exit(void *function,
                                                             const struct profd_site *site)
{
    profd_trace_emit((uint32_t)(uintptr_t)function & ~1u, (uint32_t)(uintptr_t)site);
}

__attribute__((used)) PROFD_UNMEASURED void profd_trace_site(uint32_t word)
{
    profd_trace_emit(word, 0);
}

#endif
#endif
