/*
 * What instrumented code calls. profd.ld gives these the compilers' names, and only where nothing
 * else defines them, so they clash with no runtime.
 */
#include "profd_internal.h"

void profd_ignore(void);

__attribute__((used)) PROFD_UNMEASURED void profd_ignore(void)
{
}

#ifdef __clang__

/* Link-time optimisation makes the calls of these only after it has dropped what seems unused. */
#if defined(PROFD_TRACE) && !defined(PROFD_TRACE_WITH_COUNTERS) &&                                 \
    !defined(__LLVM_INSTR_PROFILE_GENERATE)
#define HELPER __attribute__((used)) PROFD_UNMEASURED
#else
#define HELPER __attribute__((used, retain)) PROFD_UNMEASURED
#endif

/* Defines a function that stores `after` in place of `before`, which it returns, at one instant. */
#define ATOMIC_UPDATE(type, name, after, ...)                                                      \
    type name(__VA_ARGS__);                                                                        \
    HELPER type name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        uintptr_t saved;                                                                           \
        PROFD_MASK_INTERRUPTS(saved);                                                              \
        type before = *place;                                                                      \
        *place = (after);                                                                          \
        PROFD_RESTORE_INTERRUPTS(saved);                                                           \
        return before;                                                                             \
    }

ATOMIC_UPDATE(uint64_t, profd_atomic_add, before + step, uint64_t *place, uint64_t step)

/* The optimiser turns the addition of a zero into one of these, by version. */
#if __clang_major__ >= 16
ATOMIC_UPDATE(uint64_t, profd_atomic_or, before | bits, uint64_t *place, uint64_t bits)
#endif
#if __clang_major__ <= 15 && defined(__arm__)
ATOMIC_UPDATE(uint64_t, profd_atomic_swap, before == expected ? wanted : before, uint64_t *place,
              uint64_t expected, uint64_t wanted)
#endif
#if __clang_major__ <= 16 && (__clang_major__ >= 15 || !defined(__arm__))
uint64_t profd_atomic_load(const uint64_t *place);

HELPER uint64_t profd_atomic_load(const uint64_t *place)
{
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint64_t value = *place;
    PROFD_RESTORE_INTERRUPTS(saved);
    return value;
}
#endif

/* MC/DC sets its bits with this, on processors that have no atomic instructions. */
#if __clang_major__ >= 18 && __GCC_ATOMIC_CHAR_LOCK_FREE != 2
ATOMIC_UPDATE(uint8_t, profd_atomic_or_byte, before | bits, uint8_t *place, uint8_t bits)
#endif

/* And the order buffer advances its index with this. */
#if defined(PROFD_ORDER_BUFFER) && __GCC_ATOMIC_INT_LOCK_FREE != 2
ATOMIC_UPDATE(uint32_t, profd_atomic_add_word, before + step, uint32_t *place, uint32_t step)
#endif

/*
 * The functions that these versions generate name a personality routine, for which GNU ld would
 * bring in the whole unwinder. Firmware that throws gets the real one, which is not weak.
 */
#if __clang_major__ < 18 && defined(__ARM_EABI__)
void __aeabi_unwind_cpp_pr0(void) __attribute__((weak, alias("profd_ignore")));
#endif

#endif
