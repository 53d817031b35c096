#include "images.h"
#include "profd/agent.h"

static volatile long last_sum;
static volatile unsigned failures;

int main(void)
{
    profd_init();
    for (;;) {
        int size = 0;
        const uint8_t *file = camera_take(&size);
        last_sum = decoder_sum(file, size);
        if (last_sum < 0)
            failures++;
        do
            profd_poll();
        while (!board_frame_due());
    }
}
