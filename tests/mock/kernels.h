/* Kernels as short C functions on the real ones' arguments. Each step is one access to memory that
 * the host can race with. */
#ifndef TEST_MOCK_KERNELS_H
#define TEST_MOCK_KERNELS_H

#include "stream.h"

/* It has no `step` if there is no stand-in for that kernel. */
mock_work mock_kernel_work(CUfunction function, void **arguments);

#endif
