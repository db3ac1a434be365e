/* What can be asked about other GPUs. */
#ifndef SHMEMI_CUDA_DISCOVER_H
#define SHMEMI_CUDA_DISCOVER_H

#include "device/device.h"

bool shmemi_is_listed(uint64_t identity);
shmemi_status shmemi_ask_atomics(uint64_t identity, const char *pci_id, bool *has_atomics);

#endif
