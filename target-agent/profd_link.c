/*
 * Serves the agent's regions over the firmware's own USB or serial link. A request names a region
 * by its number, so every address here comes from the linker and none from the host.
 */
#include "profd/link.h"

#include "profd_internal.h"

#ifdef PROFD_LINK

#include "profd/trace_format.h"
#include "protocol/frame.h"
#include "protocol/message.h"

#ifdef PROFD_NO_POLL
#error "PROFD_LINK is served by profd_poll(), so it cannot go with PROFD_NO_POLL"
#endif

#define CHUNK 64u
#define CHUNKS_IN_A_POLL 4u
#define REQUEST_CAPACITY (MESSAGE_DATA + MESSAGE_LONGEST_WRITE + 1u)

#define WORD_OF(type, field) (__builtin_offsetof(struct type, field) / 4)
#define TRACE_BIT(field) (1u << WORD_OF(profd_trace_control, field))
#define TRACE_WRITABLE                                                                             \
    (TRACE_BIT(owner) | TRACE_BIT(setting) | TRACE_BIT(fast) | TRACE_BIT(tail) |                   \
     TRACE_BIT(request) | TRACE_BIT(lost_taken))

/* From profd.ld: the agent's RAM. */
extern volatile uint32_t profd_zeros_start[], profd_block_end[];

struct window {
    volatile uint32_t *words;
    uint32_t size; /* in bytes; 0 for what is not served */
    uint32_t kind;
};

/* Start-up code zeroes it, so the host of the last boot is a stranger to this one. */
static struct {
    struct frame_decoder decoder;
    bool greeted;
    uint32_t sequence; /* of the last request */
    uint32_t written;  /* the words that it wrote */

    /* The reply is encoded as it leaves, straight from the region. */
    struct frame_bits encoder;
    uint32_t header[MESSAGE_DATA];
    const volatile uint32_t *next;
    uint32_t bytes_left; /* of the region, from `next` */
    uint32_t encoded;    /* words */
    uint32_t length;     /* words, without the check; 0 once all are encoded */
    uint32_t staged;
    uint32_t sent;

    uint8_t stage[CHUNK];
    uint32_t request[REQUEST_CAPACITY];
} link;

static PROFD_SMALL void find_window(struct window *window, uint32_t region)
{
    uintptr_t end = (uintptr_t)profd_block_end;
    uint32_t table_size = (uint32_t)(end - (uintptr_t)(&profd_block + 1));
    uintptr_t address = (uintptr_t)profd_regions;
    window->size = region == MESSAGE_REGION_ORIGINAL ? table_size : 0;
    window->kind = PROFD_REGION_END;
    if (region == MESSAGE_REGION_BLOCK) {
        address = (uintptr_t)&profd_block;
        window->size = (uint32_t)(end - address);
    } else if (region < table_size / sizeof(struct profd_region)) {
        uint32_t size = profd_regions[region].kind_and_size & PROFD_REGION_MAX_SIZE;
        window->kind = profd_regions[region].kind_and_size >> PROFD_REGION_KIND_SHIFT;
        address = profd_regions[region].address;
        /* The table also lists the flash image, which is the product's. */
        if (window->kind == PROFD_REGION_BUILD_ID ||
            (address >= (uintptr_t)profd_zeros_start && address <= end && size <= end - address))
            window->size = size;
    }
    window->words = (volatile uint32_t *)address;
}

static PROFD_SMALL bool is_writable(const struct window *window, uint32_t place, uint32_t value)
{
    if (window->words + place == &profd_block.boot_token)
        return true;
    if (window->kind == PROFD_REGION_MAILBOX)
        return place > 0;
    return window->kind >= PROFD_REGION_TRACE_RING && window->kind <= PROFD_REGION_TRACE_REGISTER &&
           place < 32 && TRACE_WRITABLE >> place & 1 &&
           (place != WORD_OF(profd_trace_control, fast) || value == 0);
}

/* All of the words, or none. Returns their number. */
static PROFD_SMALL uint32_t write_words(const struct window *window, uint32_t place, uint32_t count)
{
    const uint32_t *values = link.request + MESSAGE_DATA;
    for (uint32_t i = 0; i < count; i++)
        if (!is_writable(window, place + i, values[i]))
            return 0;
    for (uint32_t i = 0; i < count; i++)
        window->words[place + i] = values[i];
    return count;
}

static PROFD_SMALL void begin_reply(uint32_t kind, uint32_t count, uint32_t data_words)
{
    link.header[MESSAGE_HEAD] =
        MESSAGE_MAKE_HEAD(kind, MESSAGE_REGION(link.request[MESSAGE_HEAD]), count);
    link.header[MESSAGE_SEQUENCE] = link.request[MESSAGE_SEQUENCE];
    link.header[MESSAGE_PLACE] = link.request[MESSAGE_PLACE];
    link.length = MESSAGE_DATA + data_words;
    link.encoded = 0;
}

static PROFD_SMALL void reply_with_words(uint32_t kind, const struct window *window, uint32_t place,
                                         uint32_t count)
{
    begin_reply(MESSAGE_REPLY | kind, count, count);
    link.next = window->words + place;
    link.bytes_left = window->size - 4 * place;
}

static PROFD_SMALL void greet(void)
{
    struct window block;
    find_window(&block, MESSAGE_REGION_BLOCK);
    reply_with_words(MESSAGE_GREET, &block, 0, block.size / 4);
    link.header[MESSAGE_PLACE] = (uint32_t)(uintptr_t)block.words;
    link.greeted = true;
    link.sequence = link.request[MESSAGE_SEQUENCE];
    link.written = 0;
}

/* A repeated read is answered afresh. A repeated write is answered, and not done again. */
static PROFD_SMALL void access(uint32_t kind, uint32_t data_words, bool repeated)
{
    struct window window;
    find_window(&window, MESSAGE_REGION(link.request[MESSAGE_HEAD]));
    uint32_t words = (window.size + 3) / 4;
    uint32_t place = link.request[MESSAGE_PLACE];
    uint32_t count = MESSAGE_COUNT(link.request[MESSAGE_HEAD]);
    bool inside = count - 1 < MESSAGE_LONGEST_READ && place < words && count <= words - place;
    if (!repeated)
        link.written = kind == MESSAGE_WRITE && inside && count == data_words
                           ? write_words(&window, place, count)
                           : 0;
    if (kind == MESSAGE_WRITE && link.written)
        begin_reply(MESSAGE_REPLY | kind, link.written, 0);
    else if (kind == MESSAGE_READ && inside && data_words == 0)
        reply_with_words(kind, &window, place, count);
    else
        begin_reply(MESSAGE_REFUSED, 0, 0);
}

static PROFD_SMALL void answer(uint32_t words)
{
    uint32_t kind = MESSAGE_KIND(link.request[MESSAGE_HEAD]);
    uint32_t step = link.request[MESSAGE_SEQUENCE] - link.sequence;
    /* A reply is one of our own, echoed by a terminal. */
    if (words < MESSAGE_DATA || kind & MESSAGE_REPLY)
        return;
    if (kind == MESSAGE_GREET) {
        greet();
    } else if (!link.greeted || step > 1) {
        begin_reply(MESSAGE_STRANGER, 0, 0);
    } else {
        link.sequence += step;
        access(kind, words - MESSAGE_DATA, step == 0);
    }
}

/* Of several requests that come at once, the host waits only for the last one's reply. */
static PROFD_UNMEASURED bool receive(void)
{
    uint32_t size = profd_link_receive(link.stage, CHUNK);
    if (size > CHUNK)
        return false;
    for (uint32_t i = 0; i < size; i++)
        if (frame_take(&link.decoder, link.request, REQUEST_CAPACITY, link.stage[i]) == FRAME_WHOLE)
            answer(link.decoder.words);
    return size;
}

PROFD_INLINE uint32_t next_word(uint32_t index)
{
    if (index < MESSAGE_DATA)
        return link.header[index];
    if (index == link.length)
        return frame_check(&link.encoder);
    uint32_t word = *link.next++;
    if (link.bytes_left < 4)
        word &= ~(UINT32_MAX << 8 * link.bytes_left);
    link.bytes_left -= 4;
    return word;
}

static PROFD_UNMEASURED void stage_reply(void)
{
    uint8_t *out = link.encoded ? link.stage : frame_begin(&link.encoder, link.stage);
    while (link.length && out <= link.stage + CHUNK - FRAME_END_BYTES) {
        out = frame_put(&link.encoder, out, next_word(link.encoded));
        if (link.encoded++ == link.length) {
            out = frame_end(&link.encoder, out);
            link.length = 0;
        }
    }
    link.staged = (uint32_t)(out - link.stage);
    link.sent = 0;
}

/* False if the link takes no more for now. */
static PROFD_UNMEASURED bool send(void)
{
    if (link.sent == link.staged)
        stage_reply();
    uint32_t size = link.staged - link.sent;
    uint32_t taken = profd_link_send(link.stage + link.sent, size);
    /* More than was offered is a driver's error code. */
    if (taken <= size)
        link.sent += taken;
    return taken == size;
}

PROFD_UNMEASURED void profd_link_poll(void)
{
    for (unsigned chunks = 0; chunks < CHUNKS_IN_A_POLL; chunks++)
        if (!(link.length || link.sent != link.staged ? send() : receive()))
            return;
}

#endif
