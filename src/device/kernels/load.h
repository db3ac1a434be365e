/* Loading kernels ahead, since a first launch can deadlock against a spinning kernel. */
#ifndef SHMEMI_KERNELS_LOAD_H
#define SHMEMI_KERNELS_LOAD_H

#include "device/cuda/driver.h"
#include "device/device.h"

typedef struct {
    CUfunction function; /* NULL for a dtype that has no kernel */
    bool can_overlap;    /* it was compiled so that it can await the kernel before it */
} shmemi_loaded_kernel;

/* Into the current context. */
shmemi_status shmemi_load_kernel(shmemi_kernel kernel, shmemi_loaded_kernel *loaded);

#endif
