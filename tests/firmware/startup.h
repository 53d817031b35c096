/* What test firmware may define for startup.c, which is never instrumented, to call. */
#ifndef TESTS_FIRMWARE_STARTUP_H
#define TESTS_FIRMWARE_STARTUP_H

#include <stdint.h>

void before_constructors(void);

/*
 * Runs when main() has returned. By default the virtual board comes to rest, and runs main() again
 * each time the test lets it go on. Under QEMU, `resting` becomes RESTING and the core sleeps.
 */
void after_main(void);
#define RESTING 0x600dcafeU

void NMI_Handler(void);
void HardFault_Handler(void);
void SVC_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);
void IRQ0_Handler(void);
void IRQ1_Handler(void);
void IRQ2_Handler(void);
void IRQ3_Handler(void);

#endif
