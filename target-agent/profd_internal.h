/* What the agent's files share. Firmware includes profd/agent.h instead. */
#ifndef PROFD_INTERNAL_H
#define PROFD_INTERNAL_H

#include "profd/attributes.h"
#include "profd/block.h"

extern volatile struct profd_block profd_block;

/* The region table in flash, which profd.ld builds. */
extern const struct profd_region profd_regions[];

/* With PROFD_TRACE: the ends of profd_start() and of profd_poll(). */
void profd_trace_start(void);
void profd_trace_poll(void);

/* Adds `object` to the region table, in any firmware that compiles this line. */
#define PROFD_REGION(kind, object)                                                                 \
    static const struct {                                                                          \
        uint32_t kind_and_size;                                                                    \
        const volatile void *address;                                                              \
    } object##_region __attribute__((section(".profd.regions"), used)) = {                         \
        (uint32_t)(kind) << PROFD_REGION_KIND_SHIFT | sizeof(object), &(object)}

/* With PROFD_LINK: the start of profd_poll(). */
void profd_link_poll(void);

/* Puts a variable in the agent's own RAM, which is zeroed together with the counters. */
#define PROFD_CLEARED(name) __attribute__((section(".bss.profd." name)))

/*
 * For another processor, or for code that runs unprivileged, define both macros when compiling the
 * agent. Each must also keep the compiler from moving memory accesses across it.
 */
#if defined(PROFD_MASK_INTERRUPTS) && defined(PROFD_RESTORE_INTERRUPTS)
#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define PROFD_MASK_INTERRUPTS(saved)                                                               \
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(saved) : : "memory")
#define PROFD_RESTORE_INTERRUPTS(saved)                                                            \
    __asm__ volatile("msr primask, %0" : : "r"(saved) : "memory")
#elif defined(__riscv)
#define PROFD_MASK_INTERRUPTS(saved)                                                               \
    __asm__ volatile("csrrci %0, mstatus, 8" : "=r"(saved) : : "memory")
#define PROFD_RESTORE_INTERRUPTS(saved)                                                            \
    __asm__ volatile("csrw mstatus, %0" : : "r"(saved) : "memory")
#else
#error "define PROFD_MASK_INTERRUPTS(saved) and PROFD_RESTORE_INTERRUPTS(saved) for this processor"
#endif

/* A probe sees the accesses before this earlier than those after it. */
#define PROFD_BARRIER() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#endif
