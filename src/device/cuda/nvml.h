#ifndef SHMEMI_CUDA_NVML_H
#define SHMEMI_CUDA_NVML_H

#include "device/device.h"

/* Between the GPUs at two PCI addresses. */
shmemi_status shmemi_nvml_ask_atomics(const char *from, const char *to, bool *has_atomics);

#endif
