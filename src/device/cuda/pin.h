/* Pinning host memory, and asking about users' buffers. */
#ifndef SHMEMI_CUDA_PIN_H
#define SHMEMI_CUDA_PIN_H

#include "device/device.h"

/* The same, but the memory outlives a cudaDeviceReset, so it can be read without asking first. */
shmemi_status shmemi_new_lasting(size_t nbytes, void *pointer_address);
void shmemi_free_lasting(void *memory, size_t nbytes);
shmemi_status shmemi_pin(void *memory, size_t nbytes);
void shmemi_unpin(void *memory);
shmemi_allocation_kind shmemi_allocation_of(void *gpu_memory);
shmemi_status shmemi_check_shareable(void *buffer, size_t nbytes);

#endif
