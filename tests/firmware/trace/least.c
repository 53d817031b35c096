/* The least that makes use of tracing and packing. */
#include "profd/agent.h"

int main(void)
{
    profd_init();
    profd_poll();
    return 0;
}
