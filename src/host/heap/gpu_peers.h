/* Which peers' GPUs this PE maps. Only trying shows that, and a pair counts if it works both ways.
 */
#ifndef SHMEMI_HEAP_GPU_PEERS_H
#define SHMEMI_HEAP_GPU_PEERS_H

#include "host/job/control.h"

/* Collective. Maps the peers' control words, and sets the device heap's distances. */
void shmemi_map_gpu_peers(const shmemi_call_signature *signature, const shmemi_gpu *gpu);
/* Collective, after that. Gives the topology what each of the node's PEs has found. */
void shmemi_learn_gpu_peers(const shmemi_call_signature *signature, const shmemi_gpu *gpu);

#endif
