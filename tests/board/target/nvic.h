/* The NVIC with the System Control Block and SysTick: which exception is due, and when. */
#ifndef TESTS_BOARD_TARGET_NVIC_H
#define TESTS_BOARD_TARGET_NVIC_H

#include "tests/board/target/systick.h"

#define IRQ_COUNT 32
#define EXCEPTION_BIT(number) (UINT64_C(1) << (number))

enum exception {
    EXCEPTION_NMI = 2,
    EXCEPTION_SVC = 11,
    EXCEPTION_PENDSV = 14,
    EXCEPTION_SYSTICK = 15,
    EXCEPTION_IRQ0 = 16,
    EXCEPTION_COUNT = EXCEPTION_IRQ0 + IRQ_COUNT,
};

struct target;

struct nvic {
    uint64_t enabled; /* a bit for each exception number */
    uint64_t pending;
    uint64_t active;
    uint8_t priorities[EXCEPTION_COUNT];
    uint32_t priority_group;
    uint32_t vector_table;
    bool primask; /* the core's masks; this one stands for FAULTMASK too */
    uint32_t basepri;
    struct systick systick;
    /* Interrupts from outside, which outlast a reset. */
    struct {
        uint32_t period;
        uint64_t due;
    } sources[IRQ_COUNT];
    uint32_t busy_sources;
};

void nvic_attach(struct target *target);
void nvic_reset(struct target *target);

/* Makes pending what is due, and returns the cycle of the next such event or NEVER. */
uint64_t nvic_update(struct target *target);
/* The exception to take now, or 0. WFI wakes without regard to PRIMASK. */
unsigned nvic_preempting(const struct nvic *nvic, bool heed_primask);
bool nvic_can_preempt(const struct nvic *nvic, unsigned exception, bool heed_primask);

void nvic_raise(struct target *target, unsigned irq);
/* At seeded times, `period` cycles apart on average; 0 for never. */
void nvic_raise_every(struct target *target, unsigned irq, uint32_t period);

#endif
