/* Launching one of the library's kernels. */
#ifndef SHMEMI_LAUNCH_H
#define SHMEMI_LAUNCH_H

#include "device/cuda/context.h"

#define WARP 32
#define MOST_THREADS 1024

typedef struct {
    unsigned blocks, threads;
} shape;

/* One block, for at least one byte. */
shape shmemi_block_for(size_t nbytes, size_t per_thread);

/* In the current context. With `overlap`, the kernel must await the one before it by itself. */
shmemi_status shmemi_launch(CUfunction kernel, shape grid, void **arguments, CUstream stream,
                            bool overlap);
/* On a user's stream, with overlap where the GPU and its driver allow. */
shmemi_status shmemi_launch_on_stream(CUfunction kernel, shape grid, void **arguments,
                                      CUstream stream);

#endif
