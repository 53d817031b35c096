#include "tests/board/link/own_port.h"

#include "tests/board/test_port.h"

#define REGISTERS_SIZE 0x10
#define SEND_FIFO_SIZE 64u
#define RECEIVE_BUFFER_SIZE 128u

/* The wire moves so many bytes at a time, or else waits as long as they would take. */
#define BYTES_IN_A_STEP 16u
#define IDLE_STEP_NS 500000u
#define MOST_IDLE_STEPS 400u
#define MOST_STEPS 4000u
#define EMPTY_LOOKS_WHEN_DONE 2u
#define TRANSFERS_FOR_A_REPEAT 4

struct own_port {
    struct link *link;
    const struct own_wire *wire; /* NULL until the host has spoken */
    GByteArray *received;
    GByteArray *sent;
    unsigned empty_looks; /* by the firmware, since the last bytes came */
    uint64_t reset_at;
    uint32_t noise;
};

/* A reset empties the FIFOs. */
static void follow_reset(struct own_port *port)
{
    if (port->reset_at == port->link->target->reset_at)
        return;
    port->reset_at = port->link->target->reset_at;
    g_byte_array_set_size(port->received, 0);
    g_byte_array_set_size(port->sent, 0);
}

static uint32_t read_register(void *context, uint32_t address)
{
    struct own_port *port = context;
    follow_reset(port);
    if (address == OWN_PORT_ROOM)
        return SEND_FIFO_SIZE - port->sent->len;
    if (!port->received->len) {
        port->empty_looks++;
        return 0;
    }
    if (address != OWN_PORT_DATA)
        return port->received->len;
    uint8_t byte = port->received->data[0];
    g_byte_array_remove_index(port->received, 0);
    return byte;
}

static void write_register(void *context, struct register_write write)
{
    struct own_port *port = context;
    follow_reset(port);
    if (write.address == OWN_PORT_DATA && port->sent->len < SEND_FIFO_SIZE)
        g_byte_array_append(port->sent, &(uint8_t){(uint8_t)write.value}, 1);
}

struct own_port *own_port_new(struct link *link)
{
    struct own_port *port = g_new(struct own_port, 1);
    *port = (struct own_port){link, .received = g_byte_array_new(), .sent = g_byte_array_new()};
    target_add_peripheral(link->target, (struct peripheral){OWN_PORT_WAITING, REGISTERS_SIZE,
                                                            read_register, write_register, port});
    return port;
}

void own_port_free(struct own_port *port)
{
    g_byte_array_unref(port->received);
    g_byte_array_unref(port->sent);
    g_free(port);
}

void own_port_set_noise(struct own_port *port, uint32_t distance)
{
    port->noise = distance;
}

/* A byte that is struck is lost, has a bit flipped, or brings a random one along. */
static void cross_wire(struct own_port *port, GByteArray *to, const uint8_t *bytes, size_t size)
{
    GRand *random = port->link->target->random;
    for (size_t i = 0; i < size; i++) {
        uint8_t arriving[] = {bytes[i], 0};
        unsigned count = 1;
        if (port->noise && g_rand_int_range(random, 0, (int32_t)port->noise) == 0) {
            count = (unsigned)g_rand_int_range(random, 0, 3);
            arriving[0] ^= (uint8_t)((count == 1) << g_rand_int_range(random, 0, 8));
            arriving[1] = (uint8_t)g_rand_int(random);
        }
        g_byte_array_append(to, arriving, count);
    }
}

static void deliver(struct own_port *port, unsigned most)
{
    follow_reset(port);
    unsigned size = MIN(port->sent->len, most);
    g_autoptr(GByteArray) arriving = g_byte_array_new();
    cross_wire(port, arriving, port->sent->data, size);
    if (size)
        g_byte_array_remove_range(port->sent, 0, size);
    if (port->wire && arriving->len)
        port->wire->deliver(port->wire->context, arriving->data, arriving->len);
}

void own_port_flush(struct own_port *port)
{
    deliver(port, SEND_FIFO_SIZE);
}

static void let_firmware_answer(struct own_port *port)
{
    unsigned idle_steps = 0;
    for (unsigned step = 0; step < MOST_STEPS && idle_steps < MOST_IDLE_STEPS; step++) {
        unsigned size = MIN(port->sent->len, BYTES_IN_A_STEP);
        if (size) {
            link_begin_read(port->link, port->wire->speed, size);
            deliver(port, size);
        } else {
            link_spend(port->link, IDLE_STEP_NS);
            idle_steps++;
        }
        if (port->empty_looks >= EMPTY_LOOKS_WHEN_DONE) {
            link_begin_read(port->link, port->wire->speed, port->sent->len);
            break;
        }
    }
    own_port_flush(port);
}

void own_port_feed(struct own_port *port, const struct own_wire *wire, const uint8_t *bytes,
                   size_t size)
{
    struct link *link = port->link;
    port->wire = wire;
    link_begin_command(link, wire->speed);
    link->counters.bytes_written += size;
    link_spend(link, size * wire->speed.byte_ns);
    follow_reset(port);
    cross_wire(port, port->received, bytes, size);
    if (port->noise && g_rand_int_range(link->target->random, 0, TRANSFERS_FOR_A_REPEAT) == 0)
        cross_wire(port, port->received, bytes, size);
    if (wire->overruns && port->received->len > RECEIVE_BUFFER_SIZE)
        g_byte_array_set_size(port->received, RECEIVE_BUFFER_SIZE);
    port->empty_looks = 0;
    let_firmware_answer(port);
}
