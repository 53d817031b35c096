#include "probe/cmsis_dap/packets.h"

#include "probe/arm.h"
#include "probe/bytes.h"

enum {
    /* An access port need only increment the low 10 bits of its address. */
    INCREMENT_RANGE = 1024,
    USB_PACKET = 64,
    TRANSFER_HEADER = 3, /* of request and reply */
    BLOCK_REPLY_HEADER = 4,
    WRITE_SIZE = 5,
    MAX_TRANSFERS = 255,
};

#define APPEND(array, ...)                                                                         \
    g_byte_array_append(array, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void add_write(GByteArray *request, uint8_t target, uint32_t value)
{
    APPEND(request, target, LE32(value));
    request->data[2]++;
}

/* A block has no address of its own, so it can only go on where the last packet ended. */
static size_t block_words(const struct dap_access *access, struct live_span chunk, size_t offset)
{
    size_t within_range = (chunk.address + offset) % INCREMENT_RANGE;
    size_t words = MIN(chunk.size - offset, access->packet_size - BLOCK_REPLY_HEADER) / 4;
    size_t reply_size = BLOCK_REPLY_HEADER + 4 * words;
    /* Probes differ on how they end a reply that fills its last USB packet. */
    bool ambiguous = reply_size % USB_PACKET == 0 && reply_size < access->packet_size;
    bool fits = offset && within_range && within_range + 4 * words <= INCREMENT_RANGE;
    return fits && !ambiguous && !chunk.writing ? words : 0;
}

/* Sets SELECT and CSW with each chunk, as a reset of the target may have changed them. */
static size_t encode_transfer(struct dap_packet *packet, const struct dap_access *access,
                              struct live_span chunk, size_t start)
{
    GByteArray *request = packet->request;
    APPEND(request, DAP_TRANSFER, 0, 0);
    if (!start) {
        add_write(request, DP_WRITE(DP_SELECT), access->select);
        add_write(request, AP_WRITE(AP_CSW), access->csw);
    }
    size_t offset = start;
    for (; offset < chunk.size; offset += 4) {
        uint32_t address = (uint32_t)(chunk.address + offset);
        bool addressed = offset == start || address % INCREMENT_RANGE == 0;
        size_t request_size =
            request->len + (addressed ? WRITE_SIZE : 0U) + (chunk.writing ? WRITE_SIZE : 1U);
        size_t reply_size = TRANSFER_HEADER + 4 * (packet->word_count + 1);
        if (MAX(request_size, reply_size) > access->packet_size ||
            request->data[2] + addressed >= MAX_TRANSFERS)
            break;
        if (addressed)
            add_write(request, AP_WRITE(AP_ADDRESS), address);
        if (chunk.writing) {
            add_write(request, AP_WRITE(AP_DATA), load_le32(chunk.bytes + offset));
        } else {
            APPEND(request, AP_READ(AP_DATA));
            request->data[2]++;
            packet->word_count++;
        }
    }
    /* Only a short USB packet ends a request that does not fill the probe's buffer. */
    if (request->len % USB_PACKET == 0 && request->len < access->packet_size)
        APPEND(request, 0);
    return offset - start;
}

size_t dap_encode_memory(struct dap_packet *packet, const struct dap_access *access,
                         struct live_span chunk, size_t offset)
{
    g_byte_array_set_size(packet->request, 0);
    packet->words = chunk.bytes + offset;
    packet->word_count = block_words(access, chunk, offset);
    if (!packet->word_count)
        return encode_transfer(packet, access, chunk, offset);
    APPEND(packet->request, DAP_TRANSFER_BLOCK, 0, LE16(packet->word_count), AP_READ(AP_DATA));
    return 4 * packet->word_count;
}

enum dap_outcome dap_decode_transfer(const struct dap_packet *packet, const uint8_t *reply,
                                     size_t size)
{
    const uint8_t *request = packet->request->data;
    bool block = request[0] == DAP_TRANSFER_BLOCK;
    size_t header = block ? BLOCK_REPLY_HEADER : TRANSFER_HEADER;
    if (size < header || reply[0] != request[0])
        return DAP_GARBLED;
    switch (reply[header - 1]) {
    case 1:
        break;
    case 2:
        return DAP_WAIT;
    case 4:
        return DAP_FAULT;
    default:
        return DAP_SILENT;
    }
    bool all_done = block ? load_le16(reply + 1) == packet->word_count : reply[1] == request[2];
    if (!all_done || size < header + 4 * packet->word_count)
        return DAP_GARBLED;
    memcpy(packet->words, reply + header, 4 * packet->word_count);
    return DAP_OK;
}
