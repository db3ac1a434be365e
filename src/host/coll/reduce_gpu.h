/* Reductions from the host that kernels carry out, or the CPU if the GPU is too full. */
#ifndef SHMEMI_COLL_REDUCE_GPU_H
#define SHMEMI_COLL_REDUCE_GPU_H

#include "host/coll/reduce_chunks.h"

/* As shmemi_reduce_flat(), for aligned buffers in device heaps that all map. Results can be wider
 * than the sources only if they are scattered. */
void shmemi_reduce_on_gpu(const shmemi_pe_set *set, const shmemi_reducer *reducer,
                          shmemi_reduce_mode mode, int root, char *dest, const char *source,
                          size_t count);

/* Whether the call is one for the team's staging in GPU memory. It is equal on all PEs. */
bool shmemi_suits_gpu(const shmemi_reduction *run);
/* Whether this PE could stage it there. Another thread may be binding the GPU, so the PEs vote. */
bool shmemi_can_stage_on_gpu(const shmemi_reduction *run);
void shmemi_reduce_staged_on_gpu(const shmemi_reduction *run);

#endif
