/* Reductions and scans from the host. */
#ifndef SHMEMI_COLL_REDUCE_H
#define SHMEMI_COLL_REDUCE_H

#include "host/coll/pe_set.h"

/* The last two arguments matter only to some operators and modes. An average's scale is not used.
 */
int shmemi_reduce_scaled(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, int dtype, shmemi_operator op, shmemi_reduce_mode mode,
                         shmemi_scaling scaling, double scale, int root);

static inline int shmemi_reduce(const char *call, shmem_team_t team, void *dest, const void *source,
                                size_t nelems, int dtype, shmemi_operator op,
                                shmemi_reduce_mode mode)
{
    return shmemi_reduce_scaled(call, team, dest, source, nelems, dtype, op, mode, SHMEMI_UNSCALED,
                                0, 0);
}

shmemi_operation shmemi_operation_for(const shmemi_pe_set *set, int dtype, shmemi_operator op,
                                      shmemi_scaling scaling, double scale);

/* For a call's signature. */
uint64_t shmemi_reduction_detail(const shmemi_operation *operation, int root);

/* Checks the sizes, and that the buffers lie apart. Returns the bytes of the source. */
size_t shmemi_check_reduction(const shmemi_pe_set *set, const shmemi_reduce_args *args,
                              size_t item_size);

#endif
