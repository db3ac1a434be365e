/* What can be asked about other GPUs. */
#ifndef SHMEMI_CUDA_DISCOVER_H
#define SHMEMI_CUDA_DISCOVER_H

#include "device/device.h"

bool shmemi_has_atomics_on(uint64_t identity);

#endif
