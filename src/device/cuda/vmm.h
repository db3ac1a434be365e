/* Address ranges on the GPU, and the chunks in them. */
#ifndef SHMEMI_CUDA_VMM_H
#define SHMEMI_CUDA_VMM_H

#include "device/device.h"

shmemi_status shmemi_vmm_reserve(size_t nbytes, size_t alignment, char **base);
shmemi_status shmemi_vmm_create(char *at, size_t nbytes, bool for_rdma, int *descriptor);
shmemi_status shmemi_vmm_import(char *at, size_t nbytes, int descriptor);
shmemi_status shmemi_vmm_adopt(char *at, size_t nbytes, void *buffer, int *descriptor);
void shmemi_vmm_drop(char *at);
void shmemi_vmm_close(void);

#endif
