/* The kernels of a run on a stream. */
#ifndef SHMEMI_PLAN_KERNELS_H
#define SHMEMI_PLAN_KERNELS_H

#include "common/log.h"

#define SHMEMI_PLAN_THREADS 512

struct CUfunc_st;

typedef struct {
    struct CUfunc_st *announce; /* (job), one block */
    struct CUfunc_st *lay_out;  /* (job, int *status), one block */
    struct CUfunc_st *move;     /* (job, int first_hop, int end_hop), SHMEMI_PLAN_BLOCKS */
} shmemi_plan_kernels;

#ifdef __cplusplus
extern "C" const char *shmemi_plan_kernels_find(shmemi_plan_kernels *kernels);
#else

/* Returns NULL, or CUDA's reason for failing. */
const char *shmemi_plan_kernels_find(shmemi_plan_kernels *kernels);

/* launch.c, or absent.c. A first launch could otherwise deadlock against a spinning kernel. */
shmemi_status shmemi_plan_kernels_load(shmemi_plan_kernels *kernels);
shmemi_status shmemi_plan_launch(struct CUfunc_st *kernel, unsigned blocks, void **arguments,
                                 void *stream);
#endif

#endif
