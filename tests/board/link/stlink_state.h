/* Shared by the ST-Link's two halves: the probe itself, and its commands that reach the target. */
#ifndef TESTS_BOARD_LINK_STLINK_STATE_H
#define TESTS_BOARD_LINK_STLINK_STATE_H

#include "tests/board/link/dap.h"

#define STLINK_COMMAND_SIZE 16

enum stlink_status {
    STATUS_NO_DEVICE = 0x05,
    STATUS_COMMAND_ERROR = 0x08,
    STATUS_NO_IDCODE = 0x09,
    STATUS_ALIGNMENT = 0x0a,
    STATUS_AP_WAIT = 0x10,
    STATUS_AP_FAULT = 0x11,
    STATUS_DP_ERROR = 0x16,
    STATUS_BAD_AP = 0x1d,
    STATUS_UNKNOWN_COMMAND = 0x42,
    STATUS_OK = 0x80,
};

enum stlink_mode {
    MODE_DFU,
    MODE_MASS_STORAGE,
    MODE_DEBUG,
};

struct stlink_model {
    const char *name;
    const char *product_name;
    uint16_t product;
    uint8_t version[3]; /* hardware, JTAG firmware, SWIM or mass-storage firmware */
    uint8_t out_endpoint;
    uint8_t trace_endpoint;
    enum stlink_mode first_mode;
    struct link_speed speed;
};

struct stlink {
    const struct stlink_model *model;
    char *serial;
    struct link *link;
    struct dap dap;
    enum stlink_mode mode;
    bool open_ports[256];
    uint8_t command[STLINK_COMMAND_SIZE];
    size_t awaited; /* bytes of data that follow the command */
    GByteArray *data;
    GByteArray *reply;
    GQueue unread; /* earlier replies, which go out first */
    GByteArray *batch_results;
    enum stlink_status last_status; /* of a memory command */
    uint32_t fault_address;
    bool read_unchecked;
    GByteArray *trace;
    uint32_t trace_capacity;
    uint32_t trace_baud;
};

struct stlink_command {
    uint8_t code;
    uint8_t since; /* the JTAG firmware of a V2 that has it; a V3 has them all */
    void (*run)(struct stlink *stlink);
    size_t (*data_size)(const struct stlink *stlink); /* NULL if no data follows */
};

/* Ends with a code of 0. */
extern const struct stlink_command stlink_target_commands[];

/* Replies with `size` bytes: the status, then zeros for the caller to fill in. */
uint8_t *stlink_reply(struct stlink *stlink, unsigned status, size_t size);

#endif
