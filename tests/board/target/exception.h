/* Exception entry and return, which Unicorn leaves to its user. Frames hold no FPU state. */
#ifndef TESTS_BOARD_TARGET_EXCEPTION_H
#define TESTS_BOARD_TARGET_EXCEPTION_H

struct target;

void exception_enter(struct target *target, unsigned number);
void exception_call_supervisor(struct target *target);
/* The core has just branched to an EXC_RETURN value. */
void exception_return(struct target *target);

#endif
