#include "protocol/unpacker.h"

#include "protocol/bytes.h"

static uint64_t load_counter(const uint8_t *bytes, uint32_t index)
{
    return load_le32(bytes + 8 * index) | (uint64_t)load_le32(bytes + 8 * index + 4) << 32;
}

static void store_counter(uint8_t *bytes, uint32_t index, uint64_t value)
{
    store_le32(bytes + 8 * index, (uint32_t)value);
    store_le32(bytes + 8 * index + 4, (uint32_t)(value >> 32));
}

static uint32_t at_most(uint32_t value, uint32_t limit)
{
    return value < limit ? value : limit;
}

/* With no `bytes` it only counts. */
struct output {
    uint8_t *bytes;
    size_t size;
};

static void put(struct output *output, uint64_t byte)
{
    if (output->bytes)
        output->bytes[output->size] = (uint8_t)byte;
    output->size++;
}

static void put_number(struct output *output, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        put(output, value | 0x80);
    put(output, value);
}

static void put_span(struct output *output, const struct packed_span *span)
{
    uint32_t words[2 * PROFD_SPAN_LIMIT];
    bool wide = false;
    for (uint32_t i = 0; i < 2 * span->counters; i++) {
        words[i] = load_le32(span->known + 4 * i);
        wide |= i % 2 && words[i];
    }
    for (unsigned shift = 0; shift < 32; shift += 8)
        put(output, (span->address | (wide ? PROFD_SPAN_WIDE : 0)) >> shift);
    put(output, span->counters - 1);
    for (uint32_t first = 0; first < span->counters; first += PROFD_GROUP) {
        struct profd_digest digest;
        profd_digest(&digest, words + 2 * first, at_most(span->counters - first, PROFD_GROUP));
        put_number(output, digest.low);
        if (wide)
            put_number(output, digest.high);
    }
}

size_t span_request_size(const struct packed_span *span)
{
    struct output output = {NULL, 0};
    put_span(&output, span);
    return output.size;
}

size_t request_write(uint8_t *request, uint32_t nonce, const struct packed_span *spans,
                     size_t count)
{
    store_le32(request, nonce);
    struct output output = {request, PROFD_NONCE_SIZE};
    for (size_t i = 0; i < count; i++)
        put_span(&output, &spans[i]);
    return output.size;
}

struct input {
    const uint8_t *next;
    const uint8_t *end;
};

/* Takes what follows the first byte of a value. */
static bool take_value(struct input *input, uint8_t byte, uint64_t *value)
{
    *value = byte & (byte & PROFD_TOKEN_LARGE ? 0x7f : 0x3f);
    for (unsigned shift = 7; byte & 0x80; shift += 7) {
        if (shift > 63 || input->next == input->end)
            return false;
        byte = *input->next++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return true;
}

/* Takes one item, for the counters from `first` on. Returns how many it gives, or 0 if it is bad.
 */
static uint32_t take_item(struct input *input, struct packed_span *span, uint32_t first,
                          uint64_t *last)
{
    if (input->next == input->end)
        return 0;
    uint8_t token = *input->next++;
    uint32_t left = span->counters - first;
    if (token >= PROFD_TOKEN_REPEAT) {
        if (token != PROFD_TOKEN_REPEAT &&
            (token < PROFD_TOKEN_SMALL || !take_value(input, token, last)))
            return 0;
        store_counter(span->values, first, *last);
        return 1;
    }
    bool unchanged = token >= PROFD_TOKEN_UNCHANGED;
    uint32_t length = token % PROFD_RUN_LIMIT + 1;
    uint32_t count = at_most(unchanged ? length * PROFD_GROUP : length, left);
    for (uint32_t i = first; i < first + count; i++)
        store_counter(span->values, i, unchanged ? load_counter(span->known, i) : 0);
    return count;
}

static bool take_span(struct input *input, struct packed_span *span)
{
    const uint8_t *start = input->next;
    uint64_t last = 0;
    for (uint32_t first = 0, count = 0; first < span->counters; first += count) {
        count = take_item(input, span, first, &last);
        if (count == 0)
            return false;
    }
    if (input->next == input->end)
        return false;
    uint8_t token = *input->next++;
    span->still = token == PROFD_TOKEN_STILL;
    span->packed_size = (size_t)(input->next - start);
    return span->still || token == PROFD_TOKEN_MOVING;
}

static uint32_t hash_of(const uint8_t *bytes, size_t size)
{
    uint32_t hash = PROFD_HASH_START;
    for (size_t i = 0; i < size; i++)
        hash = PROFD_HASH(hash, bytes[i]);
    return hash;
}

bool reply_read(struct reply reply, const uint8_t *request, struct packed_span *spans, size_t count,
                size_t *answered)
{
    if (reply.size < PROFD_CHECK_SIZE)
        return false;
    size_t size = reply.size - PROFD_CHECK_SIZE;
    struct input input = {reply.bytes, reply.bytes + size};
    size_t asked = PROFD_NONCE_SIZE;
    for (*answered = 0; input.next != input.end; ++*answered) {
        if (*answered == count || !take_span(&input, &spans[*answered]))
            return false;
        asked += span_request_size(&spans[*answered]);
    }
    return load_le32(input.end) ==
           hash_of(request, asked) + hash_of(reply.bytes, size) + reply.boot_token;
}
