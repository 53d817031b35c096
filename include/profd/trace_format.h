/* What traced firmware and the host share. docs/trace-format.md gives the rules. */
#ifndef PROFD_TRACE_FORMAT_H
#define PROFD_TRACE_FORMAT_H

#include <stdint.h>

/*
 * An event is one word. Below PROFD_SITE_BASE it is a function's address, with bit 0 set on entry
 * and clear on exit. From there up it is the base, plus a site's offset, plus one of these actions.
 */
#define PROFD_SITE_BASE 0xf0000000u
#define PROFD_ACTION_MASK 15u

#define PROFD_ACTION_LOOP_END 0
#define PROFD_ACTION_LOOP_BEGIN 1
#define PROFD_ACTION_LOOP_ITERATION 2
#define PROFD_ACTION_VALUE 3 /* with a payload */
#define PROFD_ACTION_SPAN_END 4
#define PROFD_ACTION_SPAN_BEGIN 5
#define PROFD_ACTION_INTERRUPT_END 6
#define PROFD_ACTION_INTERRUPT_BEGIN 7
#define PROFD_ACTION_FUNCTION_END 8 /* these two only stand behind 8-bit and 16-bit ids */
#define PROFD_ACTION_FUNCTION_BEGIN 9

/* The agent's own events. */
#define PROFD_WORD_TICK 0xf000000au    /* carries only its time, so that no wrap goes unseen */
#define PROFD_WORD_LOST 0xf000000du    /* payload: events dropped since the boot */
#define PROFD_WORD_TASK 0xf000001bu    /* payload: the task that runs next */
#define PROFD_WORD_SETTING 0xf000001cu /* payload: the setting that holds from now on */

/* A setting is 0 for everything, a limit on call depth, or off. */
#define PROFD_SETTING_ALL 0u
#define PROFD_SETTING_MAX_DEPTH 255u
#define PROFD_SETTING_OFF 256u

/* The non-loaded sections, both at address 0. */
#define PROFD_SITES_SECTION ".profd.sites"
#define PROFD_STRINGS_SECTION ".profd.strings"

/* Aligned to its size. `name` and `file` are offsets of C strings in PROFD_STRINGS_SECTION. */
struct profd_site {
    uint16_t action; /* that of its begin, or its only one */
    uint16_t column; /* 0 if unknown */
    uint32_t line;
    uint32_t name; /* of a loop: its function's; of a function: not a string but its address */
    uint32_t file;
};

#define PROFD_ROUTE_RING 1
#define PROFD_ROUTE_ITM 2
#define PROFD_ROUTE_REGISTER 3

/* Takes the place of the first two sites. */
struct profd_trace_build {
    uint32_t route;
    uint32_t width; /* of an id, in bits */
    uint32_t register_address;
    uint32_t multiplier; /* for the ids of functions, at widths below 32 */
    uint32_t reserved[4];
};

/* In the ring. A payload is the word of the record that follows its event's. */
struct profd_trace_record {
    uint32_t word;
    uint32_t time;
};

/* Zeroed at start-up, `owner` first. The host writes the fields that say so, and no others. */
struct profd_trace_control {
    uint32_t owner;       /* host: any value but 0; while it stays, so does the boot */
    uint32_t clock;       /* the address at which the host can read the clock, or PROFD_CLOCK_ */
    uint32_t setting;     /* host or firmware: the one that is wanted */
    uint32_t applied;     /* the one that holds */
    uint32_t lost_in_nmi; /* events of an NMI that came while interrupts were masked */
    uint32_t lost;        /* all other dropped events */
    uint32_t answer;      /* a request's sequence number, and the size of its packet in bytes */
    uint32_t head;        /* records written, plus the call depth times PROFD_DEPTH_UNIT */
    uint32_t fast;        /* 0 sends the next event down the slow path; the host may zero it */
    uint32_t tail;        /* host: records taken */
    uint32_t request;     /* host: asks profd_poll() to pack from `tail` on */
    uint32_t lost_taken;  /* host: how much of `lost` it has stored */
};

#define PROFD_DEPTH_UNIT 0x10000u
#define PROFD_CLOCK_UNREADABLE 0u
#define PROFD_CLOCK_MISSING 1u /* the build asks for a clock that the core lacks */

#define PROFD_PACKET_SEQUENCE 0xffff0000u
#define PROFD_PACKET_SIZE 0xffffu /* in the answer */
#define PROFD_PACKET_FRESH 1u     /* in the request: forget earlier packets */

/* The ITM stimulus ports. Every write is 32 bits wide. */
#define PROFD_ITM_EVENT_PORT 24
#define PROFD_ITM_PAYLOAD_PORT 25
#define PROFD_ITM_LOST_PORT 26 /* the payload of PROFD_WORD_LOST, with no event before it */

#endif
