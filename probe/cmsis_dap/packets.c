#include "probe/cmsis_dap/packets.h"

#include "probe/arm.h"
#include "probe/bytes.h"

enum {
    USB_PACKET = 64,
    TRANSFER_HEADER = 3, /* of request and reply */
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

/*
 * Sets SELECT and CSW with each chunk, as a reset of the target may have changed them, and the
 * address with each packet, as one queued before it may fail. DAP_TransferBlock has no address, and
 * its reply can fill a USB packet, which some probes follow with an empty one and some do not; the
 * size of this reply is odd.
 */
size_t dap_encode_memory(struct dap_packet *packet, const struct dap_access *access,
                         struct live_span chunk, size_t start)
{
    GByteArray *request = g_byte_array_set_size(packet->request, 0);
    packet->words = chunk.bytes + start;
    packet->word_count = 0;
    APPEND(request, DAP_TRANSFER, 0, 0);
    if (!start) {
        add_write(request, DP_WRITE(DP_SELECT), access->select);
        add_write(request, AP_WRITE(AP_CSW), access->csw);
    }
    size_t offset = start;
    for (; offset < chunk.size; offset += 4) {
        uint32_t address = (uint32_t)(chunk.address + offset);
        bool addressed = offset == start || address % AP_INCREMENT_RANGE == 0;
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

enum dap_outcome dap_decode_transfer(const struct dap_packet *packet, const uint8_t *reply,
                                     size_t size)
{
    const uint8_t *request = packet->request->data;
    if (size < TRANSFER_HEADER || reply[0] != request[0])
        return DAP_GARBLED;
    switch (reply[2]) {
    case 1:
        break;
    case 2:
        return DAP_WAIT;
    case 4:
        return DAP_FAULT;
    default:
        return DAP_SILENT;
    }
    if (reply[1] != request[2] || size < TRANSFER_HEADER + 4 * packet->word_count)
        return DAP_GARBLED;
    memcpy(packet->words, reply + TRANSFER_HEADER, 4 * packet->word_count);
    return DAP_OK;
}
