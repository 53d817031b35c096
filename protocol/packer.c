#include "protocol/packer.h"

#ifndef PROFD_NO_POLL

PROFD_INLINE uint8_t get(struct profd_packer *packer)
{
    struct profd_stream *request = &packer->request;
    if (request->next == request->end) {
        packer->overrun = true;
        return 0;
    }
    uint8_t byte = *request->next++;
    request->hash = PROFD_HASH(request->hash, byte);
    return byte;
}

static PROFD_UNMEASURED uint32_t get_word(struct profd_packer *packer)
{
    uint32_t word = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        word |= (uint32_t)get(packer) << shift;
    return word;
}

/* Takes a LEB128 number, of no more bytes than a group's sum needs. */
static PROFD_UNMEASURED bool next_number_is(struct profd_packer *packer, uint64_t value)
{
    uint8_t byte = 0x80;
    uint32_t differences = 0;
    for (unsigned taken = 0; taken < 6 && byte & 0x80; taken++, value >>= 7) {
        byte = get(packer);
        differences |= (byte ^ (uint32_t)value) & 0x7f;
    }
    return !differences && !value;
}

/* Hashes what it meant to write, so that the host notices whatever else gets there. */
static PROFD_UNMEASURED void put(struct profd_packer *packer, uint32_t byte)
{
    struct profd_stream *reply = &packer->reply;
    if (reply->next == reply->end) {
        packer->overrun = true;
        return;
    }
    reply->hash = PROFD_HASH(reply->hash, byte);
    *reply->next++ = (uint8_t)byte;
}

static PROFD_UNMEASURED void end_run(struct profd_packer *packer)
{
    if (packer->run_length)
        put(packer, packer->run_token + packer->run_length - 1U);
    packer->run_length = 0;
}

PROFD_INLINE void extend_run(struct profd_packer *packer, uint8_t token)
{
    if (packer->run_token != token || packer->run_length == PROFD_RUN_LIMIT)
        end_run(packer);
    packer->run_token = token;
    packer->run_length++;
}

PROFD_INLINE void put_value(struct profd_packer *packer, uint64_t value)
{
    if (value < 64) {
        put(packer, PROFD_TOKEN_SMALL | (uint32_t)value);
        return;
    }
    /* As put(), with the stream in registers: most of a step's time is spent here. */
    volatile uint8_t *next = packer->reply.next;
    uint32_t hash = packer->reply.hash;
    for (const volatile uint8_t *end = packer->reply.end; next != end;) {
        uint8_t byte = (uint8_t)value | PROFD_TOKEN_LARGE;
        hash = PROFD_HASH(hash, byte);
        *next++ = byte;
        value >>= 7;
        if (value <= 0x7f)
            break;
    }
    packer->reply.next = next;
    packer->reply.hash = hash;
    put(packer, (uint32_t)value);
}

static PROFD_UNMEASURED void pack_group(struct profd_packer *packer, const volatile uint32_t *words,
                                        uint32_t counters, uint64_t *last)
{
    for (; counters; counters--, words += 2) {
        uint64_t value = words[0];
        value |= (uint64_t)words[1] << 32;
        if (!value) {
            extend_run(packer, PROFD_TOKEN_ZEROS);
            continue;
        }
        end_run(packer);
        if (value == *last)
            put(packer, PROFD_TOKEN_REPEAT);
        else
            put_value(packer, value);
        *last = value;
    }
}

/*
 * Packs straight from the counters. Returns true if they held still: each was summed before it was
 * packed and again after all were, and the sums agree.
 */
static PROFD_UNMEASURED bool pack_span(struct profd_packer *packer, const volatile uint32_t *words,
                                       uint32_t counters, bool wide)
{
    struct profd_digest digest;
    uint64_t low = 0;
    uint64_t high = 0;
    uint64_t last = 0;
    bool changed = false;
    packer->run_length = 0;
    for (uint32_t first = 0; first < counters; first += PROFD_GROUP) {
        uint32_t count = counters - first < PROFD_GROUP ? counters - first : PROFD_GROUP;
        profd_digest(&digest, words + 2 * first, count);
        low += digest.low;
        high += digest.high;
        bool same_low = next_number_is(packer, digest.low);
        bool same_high = wide ? next_number_is(packer, digest.high) : !digest.high;
        if (same_low && same_high) {
            extend_run(packer, PROFD_TOKEN_UNCHANGED);
        } else {
            pack_group(packer, words + 2 * first, count, &last);
            changed = true;
        }
    }
    end_run(packer);
    if (!changed)
        return true;
    profd_digest(&digest, words, counters);
    return digest.low == low && digest.high == high;
}

/* Field by field, because a struct assignment may become a call of memcpy(). */
PROFD_INLINE void move_to(struct profd_stream *stream, const struct profd_stream *place)
{
    stream->next = place->next;
    stream->hash = place->hash;
}

/* False if the span is not in `memory`, is cut short, or does not fit the reply. */
static PROFD_UNMEASURED bool answer_span(struct profd_packer *packer)
{
    uint32_t address = get_word(packer);
    uint32_t counters = get(packer) + 1U;
    bool wide = address & PROFD_SPAN_WIDE;
    uint32_t offset = (address & ~3U) - packer->address;
    if (packer->overrun || offset > packer->size || 8 * counters > packer->size - offset)
        return false;

    const volatile uint32_t *words = packer->memory + offset / 4;
    struct profd_stream digests;
    struct profd_stream values;
    move_to(&digests, &packer->request);
    move_to(&values, &packer->reply);
    bool still = pack_span(packer, words, counters, wide);
    if (!still && counters <= PROFD_SPAN_MASKED && !packer->overrun) {
        move_to(&packer->request, &digests);
        move_to(&packer->reply, &values);
        still = packer->copy_at_once(packer->copy, words, counters);
        pack_span(packer, packer->copy, counters, wide);
    }
    put(packer, still ? PROFD_TOKEN_STILL : PROFD_TOKEN_MOVING);
    return !packer->overrun;
}

PROFD_UNMEASURED void profd_packer_begin(struct profd_packer *packer, volatile uint8_t *request,
                                         uint32_t size, volatile uint8_t *reply, uint32_t capacity)
{
    packer->request.next = request;
    packer->request.end = request + size;
    packer->request.hash = PROFD_HASH_START;
    packer->reply.next = reply;
    packer->reply.end = reply + capacity - PROFD_CHECK_SIZE;
    packer->reply.hash = PROFD_HASH_START;
    packer->overrun = false;
    get_word(packer); /* the nonce, which only goes into the check */
}

PROFD_UNMEASURED bool profd_packer_step(struct profd_packer *packer)
{
    struct profd_stream request;
    struct profd_stream reply;
    move_to(&request, &packer->request);
    move_to(&reply, &packer->reply);
    if (!answer_span(packer)) {
        move_to(&packer->request, &request);
        move_to(&packer->reply, &reply);
    } else if (packer->request.next != packer->request.end) {
        return false;
    }
    uint32_t check = packer->request.hash + packer->reply.hash + packer->boot_token;
    for (unsigned i = 0; i < PROFD_CHECK_SIZE; i++, check >>= 8)
        *packer->reply.next++ = (uint8_t)check;
    return true;
}

#endif
