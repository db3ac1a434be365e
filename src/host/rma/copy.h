/* A host call's copies within this PE's reach. */
#ifndef SHMEMI_RMA_COPY_H
#define SHMEMI_RMA_COPY_H

#include "host/job/state.h"

/* A blocking copy of which at most one side, `gpu_side`, is on a GPU. NULL if neither is. */
void shmemi_copy_local(const char *call, shmemi_copy copy, const void *gpu_side);

/* These three need a bound GPU. The first returns a ticket for the second. */
uint64_t shmemi_start_copy(const char *call, shmemi_copy copy, shmemi_route route);
void shmemi_await_copy(const char *call, uint64_t ticket);
/* Complete on return, and needs no multiprocessor. */
void shmemi_write_to_gpu(const char *call, void *dest, const void *source, size_t nbytes);

#endif
