/* Collectives from the host whose blocks differ in size. */
#ifndef SHMEMI_COLL_ALLTOALLV_H
#define SHMEMI_COLL_ALLTOALLV_H

#include "host/coll/pe_set.h"

#include <shmem/detail/uneven.h>

int shmemi_collect(const char *call, shmem_team_t team, void *dest, const void *source,
                   size_t nelems, size_t element);
shmemi_alltoallv_args shmemi_describe_collect(const shmemi_pe_set *set, void *dest,
                                              const void *source, size_t nelems, size_t element);

/* The last two are ranks, or -1 for all. */
shmemi_alltoallv_args shmemi_describe_alltoallv(void *dest, size_t capacity, size_t *recv_counts,
                                                const void *source, const size_t *send_counts,
                                                size_t element, int only_sender, int only_receiver);
void shmemi_check_alltoallv(const shmemi_pe_set *set, const shmemi_alltoallv_args *args, int root);

#endif
