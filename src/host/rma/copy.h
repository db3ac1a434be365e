/* A host call's copies within this PE's reach. */
#ifndef SHMEMI_RMA_COPY_H
#define SHMEMI_RMA_COPY_H

#include "host/job/state.h"

/* A blocking copy of which at most one side, `gpu_side`, is on a GPU. NULL if neither is. */
void shmemi_copy_local(const char *call, shmemi_copy copy, const void *gpu_side);

/* These three need a bound GPU. The first returns a ticket for the second. */
uint64_t shmemi_start_task(const char *call, shmemi_gpu_task task);
void shmemi_await_copy(const char *call, uint64_t ticket);
/* Complete on return, and needs no multiprocessor. */
void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes);

/* The transfer's buffers are the first block on each side. Blocks that adjoin count as one. */
typedef struct {
    shmemi_transfer first;
    size_t blocks, local_pitch, remote_pitch;
    shmemi_memory_kind kind; /* of the local buffer */
} shmemi_strided;

/* Between the local blocks and `other`, where they lie that far apart. */
shmemi_copy shmemi_strided_copy(const shmemi_strided *args, char *other, size_t other_pitch);

/* Passes the local blocks through a buffer in host memory. `exchange` moves each piece, whose
 * blocks adjoin in that buffer, and is done with it on return. */
typedef void shmemi_piece_fn(const char *call, shmemi_ctx *ctx, const shmemi_strided *piece);
void shmemi_bounce(const char *call, shmemi_ctx *ctx, const shmemi_strided *whole,
                   shmemi_piece_fn *exchange);
shmemi_status shmemi_bounce_open(void);
/* At binding, since pinning may wait for running kernels. */
shmemi_status shmemi_bounce_pin(const shmemi_gpu *gpu);
void shmemi_bounce_close(void);

#endif
