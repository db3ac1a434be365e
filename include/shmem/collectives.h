/* Collectives over a team, on the host and from one thread of a kernel.
 *
 *     int shmem_team_sync(shmem_team_t team);
 *     int shmem_TYPENAME_fcollect(shmem_team_t team, TYPE *dest, const TYPE *source,
 *                                 size_t nelems);
 *
 * With the same arguments:
 *
 *     shmem_TYPENAME_collect          nelems may differ
 *     shmem_TYPENAME_alltoall         nelems is for each PE
 *     shmem_TYPENAME_alltoalls        with the strides dst and sst before nelems
 *     shmem_TYPENAME_broadcast        with PE_root last; it also writes the root's dest
 *     shmem_broadcastmem and its kin, which count bytes
 *     shmem_TYPENAME_OP_reduce, shmem_TYPENAME_sum_inscan, shmem_TYPENAME_sum_exscan
 *
 * OP is sum, prod, min, max, and, or or xor. A result's bits depend only on the team and the
 * inputs, and a NaN wins a min or max. The calls return 0, or -1 for SHMEM_TEAM_INVALID.
 *
 * Caller: one thread of each of the team's PEs, all from the same origin. A team runs one stream or
 *     kernel collective at a time, and one from the host beside it. Stream calls run in the order
 *     in which they were made, on any streams.
 * Buffer: any memory, but for a kernel symmetric and in the device heap. They need to be ready only
 *     on the calling PE, and are done with on return. They may overlap only in place: as one buffer
 *     or, if one has a block for each rank, with the other as this rank's block.
 * Order: they complete no other transfer, and may follow each other with no sync.
 *
 * Kernels have no complex types, and only the host has long double.
 */
#ifndef SHMEM_COLLECTIVES_H
#define SHMEM_COLLECTIVES_H

#include "detail/emit.h"

SHMEMI_COLLECTIVE_ROWS(SHMEMI_HOST_AND_THREAD)
SHMEMI_COMPLEX_ROWS(SHMEMI_HOST)
SHMEMI_LONG_DOUBLE_ROWS(SHMEMI_HOST)

#endif
