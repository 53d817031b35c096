/* Notes that firmware writes among its events. They are too small to be a function's address. */
#ifndef TESTS_FIRMWARE_LOOPS_NOTES_H
#define TESTS_FIRMWARE_LOOPS_NOTES_H

#include "tests/board/test_port.h"

#define NOTE_KIND 0xff0000U
#define NOTE_DEPTH 0x10000U  /* so many loops of this function are running */
#define NOTE_INSIDE 0x20000U /* the innermost one that runs is on that line; 0 for none */
#define NOTE_STEP 0x30000U   /* the body of the loop on that line starts */

#define note(kind, number) (TEST_PORT(TEST_PORT_CAPTURE) = (kind) | (number))
#define depth(loops) note(NOTE_DEPTH, loops)

/* A number that the compiler cannot know. */
#define unknown(number) ((int)test_input() + (number))

#endif
