#include "profd/agent.h"
#include "tests/board/test_port.h"
#include "tests/firmware/load/load.h"
#include "tests/firmware/startup.h"

void IRQ0_Handler(void)
{
    job_printing(kernel_random(1));
}

static void printing_task(void)
{
    for (;;) {
        job_printing(kernel_random(1));
        kernel_checkpoint();
    }
}

static void parsing_task(void)
{
    for (;;) {
        job_parsing(kernel_random(2));
        kernel_checkpoint();
    }
}

int main(void)
{
    profd_init();
    unsigned style = test_input() & LOAD_STYLE_MASK;
    if (style == LOAD_INTERRUPTS)
        kernel_enable_interrupt();
    if (style == LOAD_TASKS)
        kernel_start_tasks(printing_task, parsing_task);
    for (;;) {
        job_images(kernel_random(0));
        if (style == LOAD_SUPERLOOP)
            job_printing(kernel_random(1));
        if (style != LOAD_TASKS)
            job_parsing(kernel_random(2));
        kernel_checkpoint();
    }
}
