/* A summary is the call tree of an aligned run of chunks. For daemon/store/ alone. */
#ifndef DAEMON_STORE_EVENT_SUMMARY_H
#define DAEMON_STORE_EVENT_SUMMARY_H

#include <stdint.h>

#define SUMMARY_LEVELS 7u

/* 1, 8, 64 and so on. */
static inline int64_t summary_chunks(unsigned level)
{
    return INT64_C(1) << (3 * level);
}

#endif
