/* Apart from the rest, because the kernel's termios, which takes any rate, clashes with libc's. */
#ifndef PROBE_OWN_TTY_H
#define PROBE_OWN_TTY_H

/*
 * Raw 8N1 with no flow control. DTR and RTS stay as they are, at closing too. Returns the rate that
 * the driver has taken, or 0 with errno set.
 */
unsigned tty_make_raw(int descriptor, unsigned baud);

#endif
