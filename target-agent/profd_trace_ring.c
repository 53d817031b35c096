/* Events into a ring in RAM. Only the host frees its records, whether it reads them raw or packed.
 */
#include "profd_trace_internal.h"

#if defined(PROFD_TRACE) && PROFD_ROUTE == PROFD_ROUTE_RING

#include "protocol/trace_pack.h"

static __attribute__((noinline)) PROFD_SMALL void put(uint32_t word, uint32_t time)
{
    uint32_t head = profd_trace.control.head;
    profd_trace.records[head % PROFD_RING_RECORDS].word = word;
    profd_trace.records[head % PROFD_RING_RECORDS].time = time;
    profd_trace.control.head = head + 1;
}

PROFD_SMALL bool profd_trace_send(uint32_t word, uint32_t detail, bool lost)
{
    uint32_t time = profd_clock_read(word);
    bool has_payload = trace_word_has_payload(word);
    uint32_t used = (profd_trace.control.head - profd_trace.control.tail) % PROFD_DEPTH_UNIT;
    if (used + 2u * lost + has_payload >= PROFD_RING_RECORDS)
        return false;
    if (lost) {
        put(PROFD_WORD_LOST, time);
        put(profd_trace.control.lost, time);
    }
    put(word, time);
    if (has_payload)
        put(detail, time);
    return true;
}

#ifdef PROFD_FAST_HOOKS

/*
 * The record in r0, if `fast` is above the number in use. The index is masked, so that junk in RAM
 * cannot send a store outside the ring. No barrier comes before the new head: the host reads the
 * record in a later transfer.
 */
/* clang-format off */
#define APPEND(slow, step)                                                                         \
    "ldr r2, =" PROFD_HEAD "\n"                                                                    \
    "ldm r2, {r1, r3, r12}\n"                                                                      \
    "sub r12, r1, r12\n"                                                                           \
    "cmp r3, r12, lsl #16\n"                                                                       \
    "bls " slow "\n"                                                                               \
    "ubfx r3, r1, #0, #" PROFD_QUOTE(PROFD_TRACE_RING_BITS) "\n"                                   \
    "add r3, r2, r3, lsl #3\n"                                                                     \
    "ldr r12, =" PROFD_QUOTE(PROFD_CLOCK_ADDRESS) "\n"                                             \
    "ldr r12, [r12]\n"                                                                             \
    "strd r0, r12, [r3, #" PROFD_RECORDS_FROM_HEAD "]\n"                                           \
    step "\n"                                                                                      \
    "str r1, [r2]\n"

/* Once for each state of PRIMASK, which then needs no register. Only the second can be an NMI in
 * the middle of another hook. */
#define HOOK(step)                                                                                 \
    "mrs r3, primask\n"                                                                            \
    "cbnz r3, 1f\n"                                                                                \
    "cpsid i\n"                                                                                    \
    APPEND("2f", step)                                                                             \
    "cpsie i\n"                                                                                    \
    "bx lr\n"                                                                                      \
    "1: mrs r3, ipsr\n"                                                                            \
    "cmp r3, #2\n"                                                                                 \
    "beq 3f\n"                                                                                     \
    APPEND("3f", step)                                                                             \
    "bx lr\n"                                                                                      \
    "2: cpsie i\n"                                                                                 \
    "3: b profd_trace_emit\n"                                                                      \
    ".ltorg\n"
/* clang-format on */

PROFD_FUNCTION_HOOK(__cyg_profile_func_enter, void *)
{
    __asm__(PROFD_ALSO_NAMED("profd_trace_enter") HOOK("add r1, r1, #0x10001"));
}

PROFD_FUNCTION_HOOK(__cyg_profile_func_exit, void *)
{
    __asm__(PROFD_ALSO_NAMED("profd_trace_exit") "subs r0, #1\n" HOOK(
        "sub r1, r1, #0x10000\nadds r1, #1"));
}

PROFD_SITE_HOOK
{
    __asm__(HOOK("adds r1, #1"));
}

#endif

static struct trace_history history PROFD_CLEARED("trace_history");

PROFD_SMALL uint32_t profd_trace_pack(uint8_t *packet, uint32_t room, bool fresh)
{
    volatile uint32_t *word = (volatile uint32_t *)&history;
    while (fresh && word != (volatile uint32_t *)(&history + 1))
        *word++ = 0;
    uint32_t next = profd_trace.control.tail;
    uint32_t end = next + (profd_trace.control.head - next) % PROFD_DEPTH_UNIT;
    uint32_t time = history.time;
    uint8_t *out = packet;
    for (; next != end && out <= packet + room - TRACE_PACKED_LONGEST; next++) {
        const volatile struct profd_trace_record *slot =
            &profd_trace.records[next % PROFD_RING_RECORDS];
        struct profd_trace_record record = {slot->word, slot->time};
        out = trace_pack_record(out, &history, record, time);
        time = record.time;
    }
    history.time = time;
    return (uint32_t)(out - packet);
}

static uint32_t buffer[PROFD_RING_RECORDS / 2] PROFD_CLEARED("trace_packet");

static const struct {
    uint32_t kind_and_size;
    const void *address;
} packet_region __attribute__((section(".profd.regions.trace_packet"))) = {
    (uint32_t)PROFD_REGION_TRACE_PACKET << PROFD_REGION_KIND_SHIFT | sizeof buffer, buffer};

PROFD_SMALL void profd_trace_poll(void)
{
    volatile struct profd_trace_control *control = &profd_trace.control;
    profd_clock_keep_alive();
    uint32_t request = control->request;
    if (((request ^ control->answer) & PROFD_PACKET_SEQUENCE) == 0 ||
        (control->head - control->tail) % PROFD_DEPTH_UNIT == 0)
        return;
    /* Keeps the entry from --gc-sections for as long as this code is kept. */
    __asm__ volatile("" : : "r"(&packet_region));
    uint32_t size =
        profd_trace_pack((uint8_t *)buffer, sizeof buffer, request & PROFD_PACKET_FRESH);
    PROFD_BARRIER();
    control->answer = (request & PROFD_PACKET_SEQUENCE) | size;
}

#endif
