/* The standard types, but not bool, which a C program may define itself. NVRTC has no C library. */
#ifndef SHMEMI_STANDARD_H
#define SHMEMI_STANDARD_H

#ifdef __CUDACC_RTC__
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#else
#include <stddef.h>
#include <stdint.h>
#endif

#endif
