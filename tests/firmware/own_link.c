/*
 * Gives firmware the board's own link, as one of its `plain_sources`. After main() it polls, and
 * runs main() again each time that the low byte of the test's input changes.
 */
#include "tests/firmware/own_link.h"
#include "profd/agent.h"
#include "profd/link.h"
#include "tests/firmware/startup.h"

/* Not the agent's to give away. */
volatile char secret_in_ram[] = OWN_LINK_SECRET;
const char secret_in_flash[] = OWN_LINK_SECRET;

volatile uint32_t runs_done;

uint32_t profd_link_receive(uint8_t *bytes, uint32_t size)
{
    uint32_t waiting = TEST_PORT(OWN_PORT_WAITING);
    uint32_t count = 0;
    for (; count < size && count < waiting; count++)
        bytes[count] = (uint8_t)TEST_PORT(OWN_PORT_DATA);
    return count;
}

uint32_t profd_link_send(const uint8_t *bytes, uint32_t size)
{
    uint32_t room = TEST_PORT(OWN_PORT_ROOM);
    if (test_input() & OWN_LINK_CHATTY) {
        /* Log text, in the middle of each frame. */
        for (const char *text = "ok\r\n"; *text && room; room--)
            TEST_PORT(OWN_PORT_DATA) = (uint8_t)*text++;
    }
    uint32_t count = 0;
    for (; count < size && count < room; count++)
        TEST_PORT(OWN_PORT_DATA) = bytes[count];
    return count;
}

void after_main(void)
{
    static uint8_t runs_asked;
    __asm__ volatile("" : : "r"(secret_in_ram), "r"(secret_in_flash));
    runs_done++;
    while ((uint8_t)test_input() == runs_asked)
        if (!(test_input() & OWN_LINK_DEAF))
            profd_poll();
    runs_asked++;
}
