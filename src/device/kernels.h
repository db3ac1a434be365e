/* The library's own kernels, as C launches them. */
#ifndef SHMEMI_KERNELS_H
#define SHMEMI_KERNELS_H

#include "common/transfer.h"
#include "device/jobs.h"

#include <cuda.h>
#include <shmem/detail/state.h>

/* Each block copies one tile. Several rows are shared by the whole grid instead. */
typedef struct {
    shmemi_copy copy;
    size_t tile;
} shmemi_tiled_copy;

/* The helper ends when `goal` entries have been applied, and then stores that in `finished`. */
typedef struct {
    shmemi_inbox *inbox;
    shmemi_inbox_replies *replies;
    uint64_t goal;
    uint64_t *finished;
} shmemi_inbox_job;

/* In GPU memory. The kernels move `claimed` and `cancelled` together, by one atomic, and the host
 * writes only `cancelled`, so exactly one of them carries out each copy. */
typedef struct SHMEMI_ALIGNED(8) {
    uint32_t claimed, cancelled;
    uint32_t blocks_done;
} shmemi_copy_claims;

typedef struct {
    shmemi_tiled_copy tiled;
    uint64_t number;
    shmemi_copy_claims *claims;
    uint64_t *finished; /* pinned; gets `number` */
} shmemi_claimed_copy;

typedef struct {
    CUfunction copy, copy_rows;             /* (shmemi_tiled_copy) */
    CUfunction claimed_copy;                /* (shmemi_claimed_copy) */
    CUfunction post, p, signal, wait;       /* their job of jobs.h, and one block */
    CUfunction flush, quiet, sync, barrier; /* one warp */
    CUfunction inbox_helper;                /* (shmemi_inbox_job), one warp */
    /* They wait for the kernel before them by themselves, so their launch may overlap its end. */
    bool overlap;
} shmemi_kernels;

/* Loads them now, since a first launch could otherwise deadlock against a spinning kernel. Returns
 * NULL, or CUDA's reason for failing. */
#ifdef __cplusplus
extern "C"
#endif
    const char *
    shmemi_kernels_load(shmemi_kernels *kernels);

#endif
