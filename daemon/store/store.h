/* The store: one SQLite file. docs/store.md gives the format. One thread at a time may use it. */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include "daemon/firmware/layout.h"

struct store;

struct firmware_record {
    int64_t id;
    struct layout layout;
};

#endif
