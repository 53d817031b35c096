/* What firmware with counters and no agent has to supply by itself. */
#include "profd/agent.h"
#include "tests/firmware/startup.h"

void profd_init(void)
{
}

void profd_poll(void)
{
}

#ifndef __linux__

extern volatile uint8_t counters_start[], counters_end[], counters_load[];
extern volatile uint8_t bitmap_start[], bitmap_end[];

void before_constructors(void)
{
    for (uintptr_t i = 0; i < (uintptr_t)counters_end - (uintptr_t)counters_start; i++)
        counters_start[i] = counters_load[i];
    for (uintptr_t i = 0; i < (uintptr_t)bitmap_end - (uintptr_t)bitmap_start; i++)
        bitmap_start[i] = 0;
}

int __llvm_profile_runtime;

#define STUB(name) void name(void) __attribute__((weak, alias("profd_init")))
STUB(__llvm_profile_register_function);
STUB(__llvm_profile_register_names_function);
STUB(__llvm_profile_instrument_target);
STUB(__llvm_profile_instrument_memop);
STUB(__aeabi_unwind_cpp_pr0);
STUB(__gcov_init);
STUB(__gcov_exit);
STUB(__gcov_merge_add);

#ifdef __arm__
uint64_t add_atomically(uint64_t *counter, uint64_t step) __asm__("__atomic_fetch_add_8");
uint64_t add_in_sync(uint64_t *counter, uint64_t step) __asm__("__sync_fetch_and_add_8")
    __attribute__((alias("__atomic_fetch_add_8")));

uint64_t add_atomically(uint64_t *counter, uint64_t step)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(mask) : : "memory");
    *counter += step;
    __asm__ volatile("msr primask, %0" : : "r"(mask) : "memory");
    return 0;
}
#endif

#endif
