/* What the tracing files share. `profd flags trace` defines the macros that choose among them. */
#ifndef PROFD_TRACE_INTERNAL_H
#define PROFD_TRACE_INTERNAL_H

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define PROFD_CORTEX_M 1
#endif

/* The hooks in assembly mask interrupts in the usual way only. */
#if defined(PROFD_CORTEX_M) && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 2 &&       \
    !defined(PROFD_MASK_INTERRUPTS)
#define PROFD_THUMB_2 1
#endif

#include "profd/trace.h"
#include "profd_internal.h"
#include "protocol/trace_word.h"

#ifdef PROFD_TRACE

#if defined(PROFD_TRACE_REGISTER)
#define PROFD_ROUTE PROFD_ROUTE_REGISTER
#elif defined(PROFD_TRACE_ITM)
#define PROFD_ROUTE PROFD_ROUTE_ITM
#else
#define PROFD_ROUTE PROFD_ROUTE_RING
#endif

#ifndef PROFD_TRACE_WIDTH
#define PROFD_TRACE_WIDTH 32
#endif
#ifndef PROFD_TRACE_RING_BITS
#define PROFD_TRACE_RING_BITS 9
#endif
#define PROFD_RING_RECORDS (1u << PROFD_TRACE_RING_BITS)

/* PROFD_CLOCK_ADDRESS is defined where reading the clock is a single load. */
#if defined(PROFD_TRACE_TIMER)
#define PROFD_CLOCK_ADDRESS PROFD_TRACE_TIMER
#elif defined(PROFD_TRACE_CLOCK_FUNCTION) || defined(PROFD_TRACE_SYSTICK) || defined(__riscv)
#elif defined(PROFD_CORTEX_M) && __ARM_ARCH_ISA_THUMB == 2
#define PROFD_CYCLE_COUNTER 1
#define PROFD_CLOCK_ADDRESS 0xe0001004
#else
#define PROFD_TRACE_SYSTICK 1
#endif

#if PROFD_ROUTE != PROFD_ROUTE_RING
#undef PROFD_TRACE_SYSTICK
#endif
#if defined(PROFD_THUMB_2) && (PROFD_ROUTE != PROFD_ROUTE_RING || defined(PROFD_CLOCK_ADDRESS))
#define PROFD_FAST_HOOKS 1
#endif

#define PROFD_WORD_AT(address) (*(volatile uint32_t *)(address))

struct profd_trace_memory {
    struct profd_trace_control control;
#if PROFD_ROUTE == PROFD_ROUTE_RING
    struct profd_trace_record records[PROFD_RING_RECORDS];
#endif
};
extern volatile struct profd_trace_memory profd_trace;

/* The value of `fast` while it is not 0: the ring's room, where the hooks compare it. */
#define PROFD_FAST (PROFD_RING_RECORDS * PROFD_DEPTH_UNIT)

/* For the hooks in assembly: `head` and `fast`, and in the ring `tail`, are loaded together. */
#define PROFD_HEAD "profd_trace + 28"
#define PROFD_RECORDS_FROM_HEAD "20"
_Static_assert(__builtin_offsetof(struct profd_trace_control, head) == 28 &&
                   sizeof(struct profd_trace_control) == 28 + 20,
               "the hooks in assembly know this layout");

/* With their true parameters, or link-time optimisation would warn of a mismatch. */
void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);
#define PROFD_NAKED __attribute__((naked, used)) PROFD_UNMEASURED
#define PROFD_FUNCTION_HOOK(name, second_type)                                                     \
    PROFD_NAKED void name(__attribute__((unused)) void *function,                                  \
                          __attribute__((unused)) second_type second)
#define PROFD_SITE_HOOK PROFD_NAKED void profd_trace_site(__attribute__((unused)) uint32_t word)

#define PROFD_ALSO_NAMED(symbol) ".global " symbol "\n.thumb_func\n" symbol ":\n"

/* From profd.ld or the link flags: its address is the number. */
extern const char profd_trace_multiplier[];

/*
 * The slow path, which any event may take. `detail` is the payload if the word has one. For a
 * function it is its site, or 0; only narrow registers look at that.
 */
void profd_trace_emit(uint32_t word, uint32_t detail);

/*
 * Each route has this. It runs with interrupts masked, and returns false if there is no room.
 * `lost` is whether a loss must be told first.
 */
bool profd_trace_send(uint32_t word, uint32_t detail, bool lost);

/*
 * Packs the ring's records from `tail` on, and frees none. Returns the size of the packet; `room`
 * is at least TRACE_PACKED_LONGEST. Call it from one context only.
 */
uint32_t profd_trace_pack(uint8_t *packet, uint32_t room, bool fresh);

/* For the ring. With interrupts masked; `word` is the event that is to be stamped, or 0. */
void profd_clock_start(void);
#ifdef PROFD_CLOCK_ADDRESS
#define profd_clock_read(word) PROFD_WORD_AT(PROFD_CLOCK_ADDRESS)
#else
uint32_t profd_clock_read(uint32_t word);
#endif
/* Emits a tick if the clock has gone a quarter of its way round since the last. */
void profd_clock_keep_alive(void);

/* 0 outside interrupts. Only a Cortex-M can tell. */
PROFD_INLINE uint32_t profd_exception_number(void)
{
    uint32_t number = 0;
#ifdef PROFD_CORTEX_M
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
#endif
    return number;
}

#endif
#endif
