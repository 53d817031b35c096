/* One traced event, decoded: the same for every route by which it left the board. */
#ifndef DAEMON_TRACE_EVENT_H
#define DAEMON_TRACE_EVENT_H

#include <stdint.h>

/* The store keeps these numbers: add new kinds at the end. */
enum event_kind {
    /* The subject is the function's address, without Arm's Thumb bit. */
    EVENT_FUNCTION_ENTER,
    EVENT_FUNCTION_EXIT,
    /* The subject names a site that the ELF describes. */
    EVENT_LOOP_BEGIN,
    EVENT_LOOP_ITERATION,
    EVENT_LOOP_END,
    EVENT_SPAN_BEGIN,
    EVENT_SPAN_END,
    EVENT_VALUE, /* with `value` */
    /* The subject is the task that runs from now on, once any open interrupts have returned. */
    EVENT_TASK_SWITCH,
    /* The subject names the interrupt's site. An exit ends the innermost, whatever its subject. */
    EVENT_INTERRUPT_ENTER,
    EVENT_INTERRUPT_EXIT,
    /* Events are missing between the one before and the one after: `value` of them. */
    EVENT_LOSS,
    EVENT_TRACING_OFF,
    EVENT_TRACING_ON,
    /* From now on calls nested deeper than `value` are left out; 0 lifts the limit. */
    EVENT_DEPTH_LIMIT,
    EVENT_KINDS,
};

/* The value of a loss whose size nobody knows. */
#define EVENT_LOSS_UNKNOWN 0u

/* Later ticks count as this one, so that SQLite can hold them and the one after. */
#define TICKS_MAX ((uint64_t)INT64_MAX - 1)

/* Fields that a kind does not use are 0. */
struct event {
    uint64_t ticks; /* of the board's clock, extended past its wraps */
    uint32_t subject;
    uint32_t value;
    enum event_kind kind;
};

/* The board's clock showed `ticks` at some instant within `error_us` of `time_us`, which is UTC. */
struct clock_anchor {
    uint64_t ticks;
    int64_t time_us;
    int64_t error_us;
};

/* The latest time, in the year 2212; as an error, it says that the time is not known at all. */
#define CLOCK_MAX_US INT64_C(7650000000000000)

/* How far the stored events reach in a board's ring. The board may have been told more, or less. */
struct ring_receipt {
    uint32_t owner; /* 0 for none */
    uint32_t tail;
    uint32_t lost;
    uint32_t lost_in_nmi;
};

#endif
