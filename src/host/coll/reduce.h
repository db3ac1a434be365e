/* Reductions and scans from the host. */
#ifndef SHMEMI_COLL_REDUCE_H
#define SHMEMI_COLL_REDUCE_H

#include "host/coll/pe_set.h"

int shmemi_reduce(const char *call, shmem_team_t team, void *dest, const void *source,
                  size_t nelems, int dtype, shmemi_operator op, shmemi_reduce_mode mode);

/* Checks a standard reduction's buffers, and says whether both are in the device heap. */
bool shmemi_check_reduction(const shmemi_pe_set *set, const void *dest, const void *source,
                            size_t nelems, size_t item_size, shmemi_reduce_mode mode);

/* For the call signature of one that reaches into its peers' buffers. */
uint64_t shmemi_reduction_buffers(const void *dest, const void *source, shmemi_reduce_mode mode);

#endif
