#ifndef TESTS_BOARD_TEST_PORT_H
#define TESTS_BOARD_TEST_PORT_H

#include <stdint.h>

/* Registers by which firmware talks to the test that runs it. Macros, so none is instrumented. */

#define TEST_PORT_REST 0x400f0000U    /* store: the core stops until the test lets it go on */
#define TEST_PORT_OUTPUT 0x400f0004U  /* store: a byte for board_output() */
#define TEST_PORT_CAPTURE 0x400f0008U /* store of 8, 16 or 32 bits: logged with its cycle */
#define TEST_PORT_INPUT 0x400f000cU   /* load: the value of board_set_input(), at first 0 */
#define TEST_PORT_CLOCK 0x400f0010U   /* load: the core's clock in Hz */
#define TEST_PORT_TIMER 0x400f0014U   /* load: cycles since reset, as a vendor's timer counts */

/* The board's own USB interface or UART, whichever the host uses. */
#define OWN_PORT_WAITING 0x400f1000U /* load: the bytes that have arrived */
#define OWN_PORT_ROOM 0x400f1004U    /* load: those that can be sent now */
#define OWN_PORT_DATA 0x400f1008U    /* load: takes a byte; store: sends one, if there is room */

#define TEST_PORT(address) (*(volatile uint32_t *)(address))

#define test_rest() __asm__ volatile("str %0, [%0]" : : "l"(TEST_PORT_REST) : "memory")
#define test_put(byte) (TEST_PORT(TEST_PORT_OUTPUT) = (uint8_t)(byte))
#define test_input() TEST_PORT(TEST_PORT_INPUT)

#endif
