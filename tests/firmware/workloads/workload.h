/* Real programs from Debian's packages, for the benchmarks. Each file is one. */
#ifndef TESTS_FIRMWARE_WORKLOADS_WORKLOAD_H
#define TESTS_FIRMWARE_WORKLOADS_WORKLOAD_H

#include <stdint.h>

/* One round of work, on an input that `random` chooses. */
void workload(uint32_t random);

#endif
