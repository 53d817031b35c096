/* Link this too, for firmware that helps. */
#include "profd/agent.h"
#include "tests/firmware/load/load.h"

#define IDLE_POLLS 600

void kernel_idle(void)
{
    for (unsigned i = 0; i < IDLE_POLLS; i++)
        profd_poll();
}
