/* Collectives from the host that move equal blocks. */
#ifndef SHMEMI_COLL_EXCHANGE_H
#define SHMEMI_COLL_EXCHANGE_H

#include "host/coll/pe_set.h"

typedef int shmemi_rooted_fn(const char *call, shmem_team_t team, void *dest, const void *source,
                             size_t nelems, size_t element, int root);
shmemi_rooted_fn shmemi_broadcast, shmemi_scatter, shmemi_gather;
int shmemi_alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                     ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element);

/* These check the arguments. The first is false if there is nothing to move.
 */
bool shmemi_describe_exchange(const shmemi_pe_set *set, shmemi_exchange_kind kind, void *dest,
                              const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                              size_t element, int root, shmemi_exchange_args *args);

/* `args` is NULL if there is nothing to move. */
void shmemi_run_exchange(shmemi_pe_set *set, const shmemi_exchange_args *args);

#endif
