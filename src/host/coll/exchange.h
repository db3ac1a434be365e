/* Collectives from the host that move equal blocks. */
#ifndef SHMEMI_COLL_EXCHANGE_H
#define SHMEMI_COLL_EXCHANGE_H

#include "host/coll/pe_set.h"

typedef int shmemi_exchange_fn(const char *call, shmem_team_t team, void *dest, const void *source,
                               size_t nelems, size_t element);
shmemi_exchange_fn shmemi_fcollect, shmemi_alltoall;
typedef int shmemi_rooted_fn(const char *call, shmem_team_t team, void *dest, const void *source,
                             size_t nelems, size_t element, int root);
shmemi_rooted_fn shmemi_broadcast, shmemi_scatter, shmemi_gather;
int shmemi_alltoalls(const char *call, shmem_team_t team, void *dest, const void *source,
                     ptrdiff_t dst, ptrdiff_t sst, size_t nelems, size_t element);

/* A buffer that this PE does not use has no bytes. */
typedef struct {
    shmemi_exchange_args args;
    size_t dest_bytes, source_bytes;
    bool is_strided;
} shmemi_exchange;

/* Checks the sizes, and that the buffers lie apart. False if there is nothing to move. */
bool shmemi_describe_exchange(const shmemi_pe_set *set, shmemi_collective_kind kind, void *dest,
                              const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                              size_t element, int root, shmemi_exchange *described);

/* What peers need to reach into, for its algorithm. */
shmemi_offer shmemi_offer_for(const shmemi_exchange_args *args);

/* A flat exchange on symmetric buffers. `described` is NULL if there is nothing to move. */
void shmemi_exchange_symmetric(shmemi_pe_set *set, const shmemi_exchange *described);

#endif
