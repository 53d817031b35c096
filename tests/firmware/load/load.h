/* Firmware under load. test_input() chooses how its three jobs share the core. */
#ifndef TESTS_FIRMWARE_LOAD_LOAD_H
#define TESTS_FIRMWARE_LOAD_LOAD_H

#include <stdint.h>

enum load_style {
    LOAD_SUPERLOOP,
    LOAD_INTERRUPTS, /* IRQ 0 runs one of the jobs */
    LOAD_TASKS,      /* SysTick preempts one task for each job */
    LOAD_STYLES,
};

#define LOAD_STYLE_MASK 3U
#define LOAD_STOP 4U   /* every job runs to its end, and the core comes to rest */
#define LOAD_REPEAT 8U /* each job goes through the same few inputs over and over */
#define LOAD_SEED_SHIFT 4
#define LOAD_TASK_COUNT 3

/* No two jobs share a function, so GCC's plain increments lose nothing. */
void job_images(uint32_t random);
void job_printing(uint32_t random);
void job_parsing(uint32_t random);

/* The kernel, which is not instrumented. */

uint32_t kernel_random(unsigned job);
void kernel_enable_interrupt(void);
/* The caller goes on as the first task. */
void kernel_start_tasks(void (*second)(void), void (*third)(void));
/* Between two jobs of a task or of the main loop. */
void kernel_checkpoint(void);
void kernel_idle(void);

#endif
