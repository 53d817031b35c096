/* Seeded property tests of requests and replies, with both sides on the host. */
#include "protocol/packer.h"
#include "protocol/unpacker.h"

#include <criterion/criterion.h>
#include <glib.h>

#define COUNTERS 600u
#define ADDRESS 0x20001000u
#define SPANS 6u
#define TOKEN 0xc0ffee01u

struct exchange {
    uint64_t known[COUNTERS];
    uint64_t live[COUNTERS];
    struct packed_span spans[SPANS];
    uint8_t request[2048];
    size_t request_size;
    uint8_t reply[16384];
    size_t reply_size;
};

static uint32_t below(GRand *random, size_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (int)limit);
}

static uint64_t any_value(GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return (below(random, 4) ? bits : UINT64_MAX) >> below(random, 64);
}

/* Counts that rise, counts that carry, and bit sets that gain bits, in stretches of each density.
 */
static struct exchange *any_exchange(GRand *random)
{
    struct exchange *exchange = g_new0(struct exchange, 1);
    uint32_t used = below(random, 101), changing = below(random, 3) * below(random, 51);
    uint64_t mask = below(random, 2) ? UINT64_MAX : UINT32_MAX;
    for (uint32_t i = 0; i < COUNTERS; i++) {
        uint64_t old = below(random, 100) < used ? any_value(random) & mask : 0;
        uint64_t steps[] = {old + 1, old | any_value(random), old | UINT64_C(1) << 63,
                            old + (UINT64_C(1) << 32), i ? exchange->live[i - 1] : 0};
        uint64_t step = steps[below(random, G_N_ELEMENTS(steps))];
        exchange->known[i] = old;
        exchange->live[i] = below(random, 100) < changing ? MAX(old, step) : old;
    }
    for (struct packed_span *span = exchange->spans; span < exchange->spans + SPANS; span++) {
        span->counters = below(random, 4) ? 1 + below(random, PROFD_SPAN_LIMIT) : PROFD_SPAN_LIMIT;
        uint32_t first = below(random, COUNTERS - span->counters + 1);
        span->address = ADDRESS + 8 * first;
        span->known = (const uint8_t *)&exchange->known[first];
    }
    exchange->request_size =
        request_write(exchange->request, g_rand_int(random), exchange->spans, SPANS);
    return exchange;
}

/* On copies of exactly their size, so that ASan sees any access beyond them. */
static void answer(struct exchange *exchange, const uint8_t *request, size_t size, size_t capacity)
{
    g_autofree uint32_t *memory = g_memdup2(exchange->live, sizeof exchange->live);
    g_autofree uint8_t *asked = g_memdup2(request, size);
    g_autofree uint8_t *reply = g_malloc(capacity);
    struct profd_packer packer = {
        .memory = memory, .address = ADDRESS, .size = sizeof exchange->live, .boot_token = TOKEN};
    profd_packer_begin(&packer, asked, (uint32_t)size, reply, (uint32_t)capacity);
    for (size_t steps = 0; !profd_packer_step(&packer); steps++)
        cr_assert_lt(steps, size);
    exchange->reply_size = (size_t)(packer.reply.next - reply);
    memcpy(exchange->reply, reply, exchange->reply_size);
}

static void answer_all(struct exchange *exchange)
{
    answer(exchange, exchange->request, exchange->request_size, sizeof exchange->reply);
}

/* How many spans the host accepts, or -1. Whatever it accepts must be right. */
static int accepted(struct exchange *exchange, uint32_t token)
{
    g_autofree uint8_t *bytes = g_memdup2(exchange->reply, exchange->reply_size);
    size_t answered = 0;
    if (!reply_read((struct reply){bytes, exchange->reply_size, token}, exchange->request,
                    exchange->spans, SPANS, &answered))
        return -1;
    for (const struct packed_span *span = exchange->spans; span < exchange->spans + answered;
         span++)
        cr_assert(span->still &&
                  memcmp(span->values, &exchange->live[(span->address - ADDRESS) / 8],
                         8 * span->counters) == 0);
    return (int)answered;
}

Test(packing, the_host_gets_the_live_values_of_as_many_spans_as_fit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autofree struct exchange *exchange = any_exchange(random);
        answer_all(exchange);
        cr_assert_eq(accepted(exchange, TOKEN), SPANS);

        size_t capacity = PROFD_CHECK_SIZE + below(random, exchange->reply_size);
        int fitting = 0;
        for (size_t size = PROFD_CHECK_SIZE; fitting < (int)SPANS; fitting++) {
            size += exchange->spans[fitting].packed_size;
            if (size > capacity)
                break;
        }
        answer(exchange, exchange->request, exchange->request_size, capacity);
        cr_assert_eq(accepted(exchange, TOKEN), fitting);
    }
}

Test(packing, an_unchanged_span_takes_two_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 50; round++) {
        g_autofree struct exchange *exchange = any_exchange(random);
        memcpy(exchange->live, exchange->known, sizeof exchange->live);
        answer_all(exchange);
        cr_assert_eq(exchange->reply_size, 2 * SPANS + PROFD_CHECK_SIZE);
    }
}

Test(packing, a_damaged_or_cut_reply_and_one_from_another_boot_are_refused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 500; round++) {
        g_autofree struct exchange *exchange = any_exchange(random);
        answer_all(exchange);
        cr_assert_eq(accepted(exchange, 0), -1);
        size_t whole = exchange->reply_size;
        exchange->reply_size = below(random, whole);
        cr_assert_eq(accepted(exchange, TOKEN), -1);
        exchange->reply_size = whole;
        exchange->reply[below(random, whole)] ^= (uint8_t)(1 + below(random, 255));
        cr_assert_eq(accepted(exchange, TOKEN), -1);
        for (size_t i = 0; i < whole; i++)
            exchange->reply[i] = (uint8_t)below(random, 256);
        cr_assert_eq(accepted(exchange, TOKEN), -1);
    }
}

/* As when a second recorder writes over part of the request, or the agent finds junk. */
Test(packing, a_changed_request_harms_neither_side)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 1000; round++) {
        g_autofree struct exchange *exchange = any_exchange(random);
        g_autofree uint8_t *changed = g_memdup2(exchange->request, exchange->request_size);
        for (uint32_t at = below(random, exchange->request_size), left = 1 + below(random, 8);
             left && at < exchange->request_size; at++, left--)
            changed[at] ^= (uint8_t)(1 + below(random, 255));
        answer(exchange, changed, exchange->request_size, sizeof exchange->reply);
        cr_assert_lt(accepted(exchange, TOKEN), (int)SPANS);
        answer(exchange, changed, 1 + below(random, exchange->request_size), 64);
        cr_assert_lt(accepted(exchange, TOKEN), (int)SPANS);
    }
}
