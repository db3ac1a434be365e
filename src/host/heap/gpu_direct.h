#ifndef SHMEMI_HEAP_GPU_DIRECT_H
#define SHMEMI_HEAP_GPU_DIRECT_H

#include "host/job/control.h"

/* Collective, once the peers are mapped. Gives the transport the GPU, and returns whether all PEs'
 * cards reach its memory directly. */
bool shmemi_settle_gpu_direct(const shmemi_call_signature *signature, const shmemi_gpu *gpu);

#endif
