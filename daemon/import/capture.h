/* Decodes a file that other hardware captured. */
#ifndef DAEMON_IMPORT_CAPTURE_H
#define DAEMON_IMPORT_CAPTURE_H

#include "daemon/firmware/firmware.h"
#include "daemon/import/wave.h"

/* The value to take when the bus changes in the very sample of the strobe's edge. */
enum coincidence {
    TAKE_NEITHER,
    TAKE_OLD,
    TAKE_NEW
};

/* All zeros is the default. */
struct capture_options {
    const char *bus, *strobe; /* as for bus_choose() */
    bool falling;
    enum coincidence take;
    bool rows_are_writes;
    bool has_skew;
    uint64_t skew_ns;
    uint64_t sample_rate;
};

struct capture {
    /* The caller's. `drain` is called now and then, and empties `events`. */
    GArray *events; /* of struct event */
    bool (*drain)(struct capture *capture, GError **error);
    void *context;

    /* Set by decoding. */
    uint64_t end_ticks;
    int64_t start_us; /* UTC, or 0 if the file does not tell */
};

#define CAPTURE_BATCH 4096u /* events between calls of `drain` */

/* VCD or CSV of the trace register. Ticks are nanoseconds. */
bool capture_decode_register(struct capture *capture, struct slice file, const struct firmware *elf,
                             const struct capture_options *options, GError **error);

/* Raw SWO. Ticks are those of the ITM's timestamps. */
bool capture_decode_swo(struct capture *capture, struct slice file, GError **error);

#endif
