/* Launching one of the library's kernels. */
#ifndef SHMEMI_KERNELS_LAUNCH_H
#define SHMEMI_KERNELS_LAUNCH_H

#include "device/cuda/driver.h"
#include "device/device.h"
#include "device/kernels/kernels.h"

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
shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy args, CUstream stream);
shmemi_status shmemi_launch_amo_helper(CUfunction kernel, shmemi_amo_helper_args args,
                                       CUstream stream);
shmemi_status shmemi_launch_copy(shmemi_copy copy, void *stream);
shmemi_status shmemi_launch_post(shmemi_post_args args, void *stream);
shmemi_status shmemi_launch_p(shmemi_p_args args, void *stream);
shmemi_status shmemi_launch_signal(shmemi_signal_args args, void *stream);
shmemi_status shmemi_launch_put_signal(shmemi_put_signal_args args, void *stream);
shmemi_status shmemi_launch_wait(shmemi_wait_args args, void *stream);
shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream);
shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks);
shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream);

#endif
