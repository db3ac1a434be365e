/* This node's hardware, and where this PE's GPU and progress thread go in it. */
#ifndef SHMEMI_NODE_PLACEMENT_H
#define SHMEMI_NODE_PLACEMENT_H

#include "host/job/state.h"

shmemi_status shmemi_placement_open(void);
void shmemi_placement_close(void);

/* The processors that this PE is bound to, as text. The caller frees it. */
char *shmemi_placement_describe(void);
/* Takes that text for each PE of the node, before the next three are used. */
void shmemi_placement_learn(int node_pe, const char *binding);

bool shmemi_placement_crowded(void);
shmemi_status shmemi_placement_choose_gpu(int gpu_count, int *ordinal);
/* Moves the calling thread to the progress thread's place. Returns whether it can expect a
 * processor to itself. */
bool shmemi_placement_settle_thread(void);

#endif
