#include "probe/own/tty.h"

#include <asm/termbits.h>
#include <sys/ioctl.h>

unsigned tty_make_raw(int descriptor, unsigned baud)
{
    /* With no HUPCL, the next opening makes no edge on DTR, which would reset many boards. */
    struct termios2 settings = {.c_cflag = BOTHER | CS8 | CREAD | CLOCAL,
                                .c_cc[VMIN] = 1,
                                .c_ispeed = baud,
                                .c_ospeed = baud};
    if (ioctl(descriptor, TCSETS2, &settings) < 0 || ioctl(descriptor, TCGETS2, &settings) < 0)
        return 0;
    return settings.c_ospeed ? settings.c_ospeed : baud;
}
