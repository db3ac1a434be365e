/* This node's hardware, and where this PE's GPU and progress thread go in it. */
#ifndef SHMEMI_NODE_PLACEMENT_H
#define SHMEMI_NODE_PLACEMENT_H

#include "host/job/state.h"

#include <hwloc.h>

shmemi_status shmemi_placement_open(void);
void shmemi_placement_close(void);

/* The processors that this PE is bound to. */
hwloc_const_bitmap_t shmemi_placement_own(void);
/* The same as text. The caller frees it. */
char *shmemi_placement_describe(void);
/* Takes that text for each PE of the node, before the rest are used. */
void shmemi_placement_learn(int node_pe, const char *binding);

bool shmemi_placement_crowded(void);
shmemi_status shmemi_placement_choose_gpu(int gpu_count, int *ordinal);
/* Between these two, at binding, the calling thread keeps to those of its processors that are near
 * the GPU. The progress thread's place is near it from then on. */
void shmemi_placement_visit(const shmemi_gpu_info *gpu);
void shmemi_placement_return(void);
/* Moves the calling thread to the progress thread's place. Returns whether it can expect a
 * processor to itself. */
bool shmemi_placement_settle_thread(void);

#endif
