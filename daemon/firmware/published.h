/* What an ELF's agent will publish once it runs. */
#ifndef DAEMON_FIRMWARE_PUBLISHED_H
#define DAEMON_FIRMWARE_PUBLISHED_H

#include "daemon/firmware/firmware.h"
#include "protocol/block.h"

/* The address of the control block, also in a stripped ELF. False if there is no agent. */
bool published_block(const struct firmware *firmware, uint64_t *address);

/* The regions that a snapshot holds: by a board's block, or by the ELF's table. */
bool layout_of_block(const struct block *block, struct layout *layout, GError **error);
bool published_layout(const struct firmware *firmware, struct layout *layout, GError **error);

/* The region that starts with a struct profd_trace_control, or NULL. */
const struct block_region *block_trace_control(const struct block *block);
bool published_traces(const struct firmware *firmware);

#endif
