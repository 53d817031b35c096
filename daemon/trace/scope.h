/* Something in which time passes: a kind and an event's subject, as one number. */
#ifndef DAEMON_TRACE_SCOPE_H
#define DAEMON_TRACE_SCOPE_H

#include <stdint.h>

/* The store keeps these numbers: add new kinds at the end. */
enum scope_kind {
    SCOPE_THREAD, /* the track outside interrupts while no task is known */
    SCOPE_TASK,
    SCOPE_INTERRUPT, /* one that the firmware marks */
    SCOPE_HANDLER,   /* an interrupt that is known only by its function's address */
    SCOPE_FUNCTION,
    SCOPE_LOOP,
    SCOPE_SPAN,
    SCOPE_VALUE,
    SCOPE_KINDS,
};

typedef uint64_t scope_id;
#define SCOPE_BITS 36
#define SCOPE_MAX (((scope_id)SCOPE_KINDS << 32) - 1)

static inline scope_id scope_of(enum scope_kind kind, uint32_t subject)
{
    return (scope_id)kind << 32 | subject;
}

static inline enum scope_kind scope_kind(scope_id scope)
{
    return (enum scope_kind)(scope >> 32);
}

static inline uint32_t scope_subject(scope_id scope)
{
    return (uint32_t)scope;
}

#endif
