/* The order of first calls, by either of clang's methods. `profd flags order` chooses one. */
#include "profd_internal.h"

/* An agent that was compiled without the mode's flags has both; --gc-sections takes the unused. */
#if defined(__clang__) && !defined(PROFD_NO_POLL) && !defined(PROFD_ORDER_BUFFER) &&               \
    !defined(PROFD_ORDER_TIMESTAMPS)
#define ANY_METHOD 1
#define ORDER_REGION_SECTION ".profd.regions.order"
#else
#define ANY_METHOD 0
#define ORDER_REGION_SECTION ".profd.regions"
#endif

#if ANY_METHOD || defined(PROFD_ORDER_BUFFER)

/* From profd.ld, which gives the buffer a place for each instrumented function. */
extern const char profd_order_entry[], profd_order_start[];

const void *const profd_order_region[2]
    __attribute__((section(ORDER_REGION_SECTION), used)) = {profd_order_entry, profd_order_start};

#endif

#if ANY_METHOD || defined(PROFD_ORDER_TIMESTAMPS)

static uint32_t first_calls PROFD_CLEARED("first_calls");

void __llvm_profile_set_timestamp(volatile uint32_t *slot);

/* Runs at every call. The slot has 64 bits, but no firmware has that many functions. */
__attribute__((used)) PROFD_UNMEASURED void __llvm_profile_set_timestamp(volatile uint32_t *slot)
{
    if (*slot != 0)
        return;
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    if (*slot == 0)
        *slot = ++first_calls;
    PROFD_RESTORE_INTERRUPTS(saved);
}

#endif
