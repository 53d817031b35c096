#include "tests/board/records.h"
#include "tests/board/target/target.h"
#include "tests/board/test_port.h"

#define PORT_SIZE 0x100

static uint32_t read_register(void *context, uint32_t address)
{
    const struct target *target = context;
    switch (address) {
    case TEST_PORT_INPUT:
        return target->port.input;
    case TEST_PORT_CLOCK:
        return target->options.clock_hz;
    case TEST_PORT_TIMER:
        return (uint32_t)(target->core.cycles - target->reset_at);
    default:
        return 0;
    }
}

static void write_register(void *context, struct register_write write)
{
    struct target *target = context;
    if (write.address == TEST_PORT_REST) {
        target->core.resting = true;
        core_alert(&target->core);
    } else if (write.address == TEST_PORT_OUTPUT) {
        g_byte_array_append(target->port.output, &(uint8_t){(uint8_t)write.value}, 1);
    } else if (write.address == TEST_PORT_CAPTURE) {
        struct board_capture capture = {target->core.cycles, write.value, write.size};
        g_array_append_val(target->port.captures, capture);
    }
}

void port_attach(struct target *target)
{
    target->port.output = g_byte_array_new();
    target->port.captures = g_array_new(false, false, sizeof(struct board_capture));
    target_add_peripheral(target, (struct peripheral){TEST_PORT_REST, PORT_SIZE, read_register,
                                                      write_register, target});
}

void port_detach(struct target *target)
{
    g_byte_array_unref(target->port.output);
    g_array_unref(target->port.captures);
}
