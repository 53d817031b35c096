/*
 * For a board with no debug probe: compile the agent with -DPROFD_LINK, define these two over a USB
 * interface or a UART, and call profd_poll() often. docs/links.md shows how.
 */
#ifndef PROFD_LINK_H
#define PROFD_LINK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Only profd_poll() calls them. Neither may wait: each moves as many of the `size` bytes as it can
 * at once, perhaps none, and returns their number.
 */
uint32_t profd_link_receive(uint8_t *bytes, uint32_t size);
uint32_t profd_link_send(const uint8_t *bytes, uint32_t size);

#ifdef __cplusplus
}
#endif

#endif
