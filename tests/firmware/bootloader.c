/* Rests once, then starts the application of application.ld, leaving its own RAM as it is. */
#include "profd/agent.h"
#include "tests/board/test_port.h"

#define APPLICATION 0x08020000U
#define VTOR 0xe000ed08U

int main(void)
{
    profd_init();
    test_rest();
    const uint32_t *vectors = (const uint32_t *)APPLICATION;
    TEST_PORT(VTOR) = APPLICATION;
    __asm__ volatile("msr msp, %0\n\tbx %1" : : "r"(vectors[0]), "r"(vectors[1]) : "memory");
    return 0;
}
