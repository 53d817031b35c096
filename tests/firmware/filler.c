/* Counters that belong to no function, to get a large mailbox from a small program. */
#include <stdint.h>

uint64_t filler[4096] __attribute__((section(".bss.__gcov0.filler")));
