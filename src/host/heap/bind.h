/* Binding a GPU, and what its kernels are told. */
#ifndef SHMEMI_HEAP_BIND_H
#define SHMEMI_HEAP_BIND_H

#include "host/job/control.h"

/* The callback runs at each binding, once CUDA has started. */
void shmemi_bind_prepare(void (*callback)(void));
/* Collective. The heap is still empty afterwards. */
void shmemi_bind_gpu(const shmemi_call_signature *signature);
/* Does nothing if none is bound. */
void shmemi_unbind_gpu(void);

/* Collective, once the heap holds the teams' work areas, which are its first bytes. */
void shmemi_bind_teams(const shmemi_call_signature *signature);

/* Tells kernels the segments' sizes, after `grown` has changed. */
shmemi_status shmemi_announce_sizes(shmemi_segment_id grown);

#endif
