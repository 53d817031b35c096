/* What own_link.c and its tests share. */
#ifndef TESTS_FIRMWARE_OWN_LINK_H
#define TESTS_FIRMWARE_OWN_LINK_H

#include "tests/board/test_port.h"

/* Bits of the test's input. */
#define OWN_LINK_DEAF 0x100U   /* stops calling profd_poll() */
#define OWN_LINK_CHATTY 0x200U /* writes text to the same port */

#define OWN_LINK_SECRET "K3y!K3y!K3y!K3y!"

#endif
