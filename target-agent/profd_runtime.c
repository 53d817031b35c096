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

uint64_t profd_atomic_add(uint64_t *counter, uint64_t step);

__attribute__((used)) PROFD_UNMEASURED uint64_t profd_atomic_add(uint64_t *counter, uint64_t step)
{
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint64_t before = *counter;
    *counter = before + step;
    PROFD_RESTORE_INTERRUPTS(saved);
    return before;
}

/* MC/DC sets its bits with this, on processors that have no atomic instructions. */
#if __GCC_ATOMIC_CHAR_LOCK_FREE != 2
uint8_t profd_atomic_or(uint8_t *bits, uint8_t mask);

__attribute__((used)) PROFD_UNMEASURED uint8_t profd_atomic_or(uint8_t *bits, uint8_t mask)
{
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    uint8_t before = *bits;
    *bits = before | mask;
    PROFD_RESTORE_INTERRUPTS(saved);
    return before;
}
#endif

/*
 * The functions that these versions generate name a personality routine, for which GNU ld would
 * bring in the whole unwinder. Firmware that throws gets the real one, which is not weak.
 */
#if __clang_major__ < 18 && defined(__ARM_EABI__)
void __aeabi_unwind_cpp_pr0(void) __attribute__((weak, alias("profd_ignore")));
#endif

#endif
