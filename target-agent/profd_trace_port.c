/* Events into an ITM stimulus port or the user's register. What receives them notes the time. */
#include "profd_trace_internal.h"

#if defined(PROFD_TRACE) && PROFD_ROUTE != PROFD_ROUTE_RING

PROFD_UNMEASURED void profd_trace_tick(void)
{
}

PROFD_UNMEASURED void profd_trace_poll(void)
{
}

#if PROFD_ROUTE == PROFD_ROUTE_ITM

#if !defined(PROFD_CORTEX_M) || __ARM_ARCH_ISA_THUMB != 2
#error "this core has no ITM; trace into the ring or a register"
#endif

#define STIMULUS(port) (0xe0000000 + 4 * (port))
#define TRACE_CONTROL 0xe0000e80u
#define BUSY (1u << 23)
#define DESTINATION STIMULUS(PROFD_ITM_EVENT_PORT)

static PROFD_SMALL bool try_write(uint32_t port, uint32_t word)
{
    if (!PROFD_WORD_AT(STIMULUS(port)))
        return false;
    PROFD_WORD_AT(STIMULUS(port)) = word;
    return true;
}

PROFD_SMALL bool profd_trace_send(uint32_t word, uint32_t detail, bool lost)
{
    /* After a loss the FIFO must empty first, or reports of losses would take all its room. */
    if (lost && (PROFD_WORD_AT(TRACE_CONTROL) & BUSY ||
                 !try_write(PROFD_ITM_LOST_PORT, profd_trace.control.lost)))
        return false;
    return try_write(PROFD_ITM_EVENT_PORT, word) &&
           (!trace_word_has_payload(word) || try_write(PROFD_ITM_PAYLOAD_PORT, detail));
}

#define CHECK_ROOM "ldr r3, [r12]\ncbz r3, 1f\n"

#else

#define DESTINATION PROFD_TRACE_REGISTER
#define CHECK_ROOM ""

PROFD_INLINE void write_register(uint32_t value)
{
#if PROFD_TRACE_WIDTH == 8
    *(volatile uint8_t *)DESTINATION = (uint8_t)value;
#elif PROFD_TRACE_WIDTH == 16
    *(volatile uint16_t *)DESTINATION = (uint16_t)value;
#else
    PROFD_WORD_AT(DESTINATION) = value;
#endif
}

PROFD_INLINE uint32_t id_of(uint32_t word, uint32_t site)
{
    if (PROFD_TRACE_WIDTH == 32)
        return word;
    if (trace_word_is_site(word))
        return trace_site_id(word);
    if (site)
        return trace_site_id(site | (word & 1));
#ifdef __thumb__
    uint32_t pointer = word | 1;
#else
    uint32_t pointer = word & ~1u;
#endif
    return trace_function_id(pointer, word & 1, (uint32_t)(uintptr_t)profd_trace_multiplier);
}

PROFD_SMALL bool profd_trace_send(uint32_t word, uint32_t detail, bool lost)
{
    (void)lost;
    write_register(id_of(word, detail));
    if (trace_word_has_payload(word)) {
        write_register(0);
        for (unsigned i = 0; i * trace_piece_bits(PROFD_TRACE_WIDTH) < 32; i++)
            write_register(trace_piece(detail, i, PROFD_TRACE_WIDTH));
        write_register(0);
    }
#ifdef PROFD_TRACE_SEPARATE
    write_register(0);
#endif
    return true;
}

#endif

#ifdef PROFD_FAST_HOOKS

/* clang-format off */
#if PROFD_TRACE_WIDTH == 8
#define STORE "strb "
#elif PROFD_TRACE_WIDTH == 16
#define STORE "strh "
#else
#define STORE "str "
#endif

#ifdef PROFD_TRACE_SEPARATE
#define SEPARATE "movs r0, #0\n" STORE "r0, [r12]\n"
#else
#define SEPARATE ""
#endif

/*
 * `id` turns r0 and r1 into the id, in r0; `slow` turns them into profd_trace_emit()'s arguments.
 * Nothing is masked: an interrupt leaves the depth as it found it, and the write is one store.
 */
#define HOOK(step, id, slow)                                                                       \
    "ldrd r2, r12, 2f\n"                                                                           \
    step id STORE "r0, [r12]\n" SEPARATE                                                           \
    "bx lr\n"                                                                                      \
    "1: " slow "b profd_trace_emit\n"                                                              \
    ".balign 4\n"                                                                                  \
    "2: .word " PROFD_HEAD ", " PROFD_QUOTE(DESTINATION) "\n"                                      \
    ".ltorg\n"

#define CHECK "ldr r3, [r2, #4]\ncbz r3, 1f\n" CHECK_ROOM
#define STEP(operation)                                                                            \
    "ldrd r1, r3, [r2]\ncbz r3, 1f\n" CHECK_ROOM operation " r1, r1, #0x10000\nstr r1, [r2]\n"
#define ENTER "orr r0, r0, #1\n"
#define EXIT "bic r0, r0, #1\n"

#if PROFD_TRACE_WIDTH == 32

PROFD_FUNCTION_HOOK(__cyg_profile_func_enter, void *)
{
    __asm__(PROFD_ALSO_NAMED("profd_trace_enter") HOOK(STEP("add"), "", ""));
}

PROFD_FUNCTION_HOOK(__cyg_profile_func_exit, void *)
{
    __asm__(PROFD_ALSO_NAMED("profd_trace_exit") HOOK(STEP("sub"), EXIT, EXIT));
}

PROFD_SITE_HOOK
{
    __asm__(HOOK(CHECK, "", ""));
}

#else

#define MULTIPLY "ldr r3, =profd_trace_multiplier\numull r1, r0, r0, r3\n"
#define NO_SITE "movs r1, #0\n"
#define STEP_WITH_SITE(operation)                                                                  \
    CHECK "ldr r3, [r2]\n" operation " r3, r3, #0x10000\nstr r3, [r2]\nmvn r0, r1, lsr #3\n"

PROFD_FUNCTION_HOOK(__cyg_profile_func_enter, void *)
{
    __asm__(HOOK(STEP("add"), MULTIPLY ENTER, NO_SITE));
}

PROFD_FUNCTION_HOOK(__cyg_profile_func_exit, void *)
{
    __asm__(HOOK(STEP("sub"), MULTIPLY EXIT, EXIT NO_SITE));
}

PROFD_FUNCTION_HOOK(profd_trace_enter, const struct profd_site *)
{
    __asm__(HOOK(STEP_WITH_SITE("add"), "", ""));
}

PROFD_FUNCTION_HOOK(profd_trace_exit, const struct profd_site *)
{
    __asm__(HOOK(STEP_WITH_SITE("sub"), EXIT, EXIT));
}

PROFD_SITE_HOOK
{
    __asm__(HOOK(CHECK, "mvn r1, r0, lsr #3\nbfi r1, r0, #0, #1\nmov r0, r1\n", ""));
}

#endif
/* clang-format on */

#endif
#endif
