/* Launching kernels, and choosing their shapes. */
#ifndef SHMEMI_KERNELS_LAUNCH_H
#define SHMEMI_KERNELS_LAUNCH_H

#include "device/cuda/driver.h"
#include "device/device.h"

#define WARP 32

typedef struct {
    unsigned blocks, threads, shared_bytes;
} shape;

/* Loads all the library's kernels into the bound context, which must be current. */
shmemi_status shmemi_launch_open(void);
CUfunction shmemi_kernel_function(shmemi_kernel kernel);

/* One block, for at least one byte. */
shape shmemi_block_for(size_t nbytes, size_t per_thread);

/* In the current context. With `overlap`, the kernel must await the one before it by itself. */
shmemi_status shmemi_launch_here(CUfunction function, shape grid, void **arguments, CUstream stream,
                                 bool overlap);
/* In the bound context, with overlap only where the GPU and its driver allow. */
shmemi_status shmemi_launch_shaped(CUfunction function, shape grid, void **arguments,
                                   CUstream stream, bool overlap);
/* In the shape that the table has for it. */
shmemi_status shmemi_launch(shmemi_kernel kernel, void *args, void *stream);

#endif
