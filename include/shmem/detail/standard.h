/* The standard types. NVRTC has no C library. */
#ifndef SHMEMI_STANDARD_H
#define SHMEMI_STANDARD_H

#ifdef __CUDACC_RTC__
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

#endif
