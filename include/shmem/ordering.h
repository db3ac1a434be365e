/* Ordering, completion and barriers, on the host and from one thread of a kernel.
 *
 *     void shmem_fence(void);        earlier puts reach each PE before later ones do
 *     void shmem_quiet(void);        earlier puts and gets are complete
 *     void shmem_pe_quiet(const int *target_pes, size_t npes);    the same, for those PEs
 *     void shmem_sync_all(void);     waits for all PEs, and completes no transfer
 *     void shmem_barrier_all(void);  a quiet, then a sync
 *
 * The fence and the quiets also order atomics and signals, and have a shmem_ctx_ form on the host.
 *
 * In a kernel, "earlier" covers the caller, the threads that it has synchronised with, and the
 * kernels before it in stream order. On the host it also covers kernels that have finished, but
 * nothing waits for a stream.
 *
 * All PEs call a barrier from the same origin: host, stream or kernel. On each PE, one stream or
 * kernel barrier runs at a time.
 */
#ifndef SHMEM_ORDERING_H
#define SHMEM_ORDERING_H

#include "detail/emit.h"

SHMEMI_FENCE_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_QUIET_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_BARRIER_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_PE_QUIET_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_FENCE_ROWS(SHMEMI_ON_CTX)
SHMEMI_QUIET_ROWS(SHMEMI_ON_CTX)
SHMEMI_PE_QUIET_ROWS(SHMEMI_ON_CTX)

#endif
