/* The library's own kernels, as C launches them. */
#ifndef SHMEMI_KERNELS_KERNELS_H
#define SHMEMI_KERNELS_KERNELS_H

#include <cuda.h>
#include <shmem/detail/state.h>

/* Each block copies one tile. Several rows are shared by the whole grid instead. */
typedef struct {
    shmemi_copy copy;
    size_t tile;
} shmemi_tiled_copy;

/* The helper ends when `goal` entries have been applied or the AMO queue is barred, and then stores
 * `number` in `finished`. */
typedef struct {
    shmemi_amo_queue *queue;
    shmemi_amo_replies *replies;
    uint64_t goal, number;
    uint64_t *finished;
} shmemi_amo_helper_args;

typedef struct {
    shmemi_tiled_copy tiled;
    shmemi_claim claim;
} shmemi_claimed_copy;

typedef struct {
    CUfunction copy, copy_rows;                   /* (shmemi_tiled_copy) */
    CUfunction claimed_copy;                      /* (shmemi_claimed_copy) */
    CUfunction post, p, signal, put_signal, wait; /* their job of jobs.h, and one block */
    CUfunction flush, quiet;                      /* one warp */
    CUfunction sync, barrier;                     /* (shmemi_turn), one warp */
    CUfunction amo_helper;                        /* (shmemi_amo_helper_args), one warp */
    /* They wait for the kernel before them by themselves, so their launch may overlap its end. */
    bool overlap;
} shmemi_kernels;

/* Their arguments start with the team's view in GPU memory, or with a job that has it. */
typedef struct {
    CUfunction sync;     /* (view, turn, bool complete), one warp */
    CUfunction empty;    /* (view, turn), one thread */
    CUfunction exchange; /* (view, turn, shmemi_exchange_args); one block if it is the whole turn */
    CUfunction tree;     /* (view, turn, shmemi_exchange_args), one block */
    CUfunction announce; /* (view, turn, shmemi_alltoallv_args), one block */
    CUfunction blocks;   /* (view, shmemi_alltoallv_args) */
    /* By the kind of number, plus 8. They have no reducer. */
    shmemi_reduce_kernels reductions[8 + SHMEMI_DTYPE_longdouble];
} shmemi_collective_kernels;

#ifdef __cplusplus
extern "C" {
#endif
/* These load them now, since a first launch could otherwise deadlock against a spinning kernel.
 * They return NULL, or CUDA's reason for failing. */
const char *shmemi_kernels_load(shmemi_kernels *kernels);
const char *shmemi_collective_kernels_load(shmemi_collective_kernels *kernels);
const char *shmemi_persistent_kernel_load(CUfunction *kernel); /* (shmemi_persistent_args) */
#ifdef __cplusplus
}
#endif

#endif
