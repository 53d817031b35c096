/* For processors that no probe reaches: plays the host's part in the mailbox, once main() is done.
 */
#include "tests/firmware/startup.h"

#include "target-agent/profd_poll.c" /* NOLINT(bugprone-suspicious-include) */

#include "protocol/packer.c"  /* NOLINT(bugprone-suspicious-include) */
#include "protocol/packing.c" /* NOLINT(bugprone-suspicious-include) */

#define COUNTERS 12U

extern volatile uint32_t resting;
uint32_t masked_copy[2 * COUNTERS];

void after_main(void)
{
    /* A nonce, the place, the count and a digest of zeros. */
    const uint32_t size = 10;
    volatile uint8_t *request = (volatile uint8_t *)profd_doorbell - size;
    for (unsigned i = 0; i < 4; i++)
        request[4 + i] =
            (uint8_t)(((uintptr_t)profd_zeros_start - (uintptr_t)profd_mailbox) >> 8 * i);
    request[8] = COUNTERS - 1;
    *profd_doorbell = size;
    profd_poll();

    if (copy_at_once(masked_copy, profd_zeros_start, COUNTERS))
        resting = RESTING;
    for (;;)
        __asm__ volatile("wfi");
}
