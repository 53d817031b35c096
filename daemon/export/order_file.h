/* Writes order files, whatever the order was learnt from. */
#ifndef DAEMON_EXPORT_ORDER_FILE_H
#define DAEMON_EXPORT_ORDER_FILE_H

#include "daemon/firmware/firmware.h"

#include <stdio.h>

enum order_style {
    ORDER_LLD, /* for --symbol-ordering-file */
    ORDER_GNU, /* input sections, to INCLUDE in a linker script */
    ORDER_RAW, /* compiler-rt's .profraw.order */
};

/*
 * `functions` holds the firmware's struct symbol pointers, and may repeat them. Each name is
 * written once, and the agent's are left out. Returns how many were written.
 */
unsigned order_file_write(FILE *stream, enum order_style style, const struct firmware *firmware,
                          const GPtrArray *functions);

/* How busy a function was, in any unit. */
struct heat {
    const struct symbol *function;
    double amount;
};

/*
 * The functions in `heats`, of struct heat, hottest first; the entries of one name add up. One that
 * does not fit in what is left of `budget` bytes is passed over. `used` gets the bytes taken.
 */
GPtrArray *order_hottest(const struct firmware *firmware, const GArray *heats, uint64_t budget,
                         uint64_t *used);

#endif
