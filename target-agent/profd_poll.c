/* profd_poll(): answers the requests that a probe leaves in the mailbox. */
#include "profd/agent.h"

#include "profd_internal.h"
#include "protocol/packer.h"

#ifndef PROFD_NO_POLL

#if defined(PROFD_TRACE) && !defined(PROFD_TRACE_WITH_COUNTERS)
#define PACKS_COUNTERS 0
#else
#define PACKS_COUNTERS 1
#endif

/* From profd.ld, which sizes the mailbox to the counters when `state` is in the firmware. */
extern volatile uint32_t profd_zeros_start[], profd_mailbox[], profd_doorbell[];
extern const char profd_mailbox_entry[];

/* The region table's entry. Its first word is known only to the linker. */
static const volatile void *const region[2]
    __attribute__((section(".profd.regions.mailbox"))) = {profd_mailbox_entry, profd_mailbox};

static struct {
    uint32_t answered; /* the doorbell of the last request that has its reply */
    uint32_t accepted; /* that of the request in hand */
    struct profd_packer packer;
} state __attribute__((section(".bss.profd_poll.state")));

/* In assembly, so that the time spent masked does not depend on the optimisation level. */
static PROFD_UNMEASURED bool copy_at_once(uint32_t *to, const volatile uint32_t *from,
                                          uint32_t counters)
{
    uint32_t *end = to + 2 * counters;
    uint32_t masked = 1;
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
    __asm__ volatile("1:\tldmia %0!, {r2, r3}\n\tstmia %1!, {r2, r3}\n\tcmp %1, %2\n\tbne 1b"
                     : "+l"(from), "+l"(to)
                     : "l"(end)
                     : "r2", "r3", "cc", "memory");
    /* For an unprivileged caller, the core has silently masked nothing. */
    __asm__ volatile("mrs %0, primask" : "=r"(masked));
#elif defined(__riscv)
    __asm__ volatile("1:\tlw t0, 0(%0)\n\tlw t1, 4(%0)\n\tsw t0, 0(%1)\n\tsw t1, 4(%1)\n\t"
                     "addi %0, %0, 8\n\taddi %1, %1, 8\n\tbne %1, %2, 1b"
                     : "+r"(from), "+r"(to)
                     : "r"(end)
                     : "t0", "t1", "memory");
#else
    while (to != end)
        *to++ = *from++;
#endif
    PROFD_RESTORE_INTERRUPTS(saved);
    return masked;
}

static PROFD_UNMEASURED void accept(uint32_t doorbell)
{
    volatile uint8_t *reply = (volatile uint8_t *)(profd_mailbox + 1);
    uint32_t room = (uint32_t)((uintptr_t)profd_doorbell - (uintptr_t)reply);
    uint32_t size = doorbell & PROFD_MAILBOX_SIZE;
    if (size > room - PROFD_CHECK_SIZE)
        size = 0;

    /* Keeps the entry from --gc-sections for as long as this code is kept. */
    __asm__ volatile("" : : "r"(region));
    state.packer.size = (uint32_t)((uintptr_t)&state - (uintptr_t)profd_zeros_start);
    state.packer.memory = profd_zeros_start;
    state.packer.address = (uint32_t)((uintptr_t)profd_zeros_start - (uintptr_t)profd_mailbox);
    state.packer.copy_at_once = copy_at_once;
    state.packer.boot_token = profd_block.boot_token;
    state.accepted = doorbell;
    PROFD_BARRIER();
    profd_packer_begin(&state.packer, reply + room - size, size, reply, room - size);
}

static __attribute__((noinline)) PROFD_UNMEASURED void serve(void)
{
    uint32_t doorbell = *profd_doorbell;
    if (doorbell != state.accepted)
        accept(doorbell);
    uint32_t status = doorbell & PROFD_MAILBOX_SEQUENCE;
    if (profd_packer_step(&state.packer)) {
        status |= PROFD_MAILBOX_DONE;
        state.answered = doorbell;
        state.accepted = ~doorbell;
    }
    status |= (uint32_t)((uintptr_t)state.packer.reply.next - (uintptr_t)(profd_mailbox + 1));
    PROFD_BARRIER();
    *profd_mailbox = status;
}

PROFD_UNMEASURED void profd_poll(void)
{
#ifdef PROFD_LINK
    profd_link_poll();
#endif
    if (PACKS_COUNTERS && *profd_doorbell != state.answered)
        serve();
#ifdef PROFD_TRACE
    profd_trace_poll();
#endif
}

#endif
