/* Collectives on a stream that move data, and sends and receives there. */
#ifndef SHMEMI_COLL_STREAM_EXCHANGE_H
#define SHMEMI_COLL_STREAM_EXCHANGE_H

#include "host/job/state.h"

typedef int shmemi_exchange_stream_fn(const char *call, void *stream, shmem_team_t team, void *dest,
                                      const void *source, size_t nelems, size_t element);
shmemi_exchange_stream_fn shmemi_collect_on_stream, shmemi_fcollect_on_stream,
    shmemi_alltoall_on_stream;

typedef int shmemi_rooted_stream_fn(const char *call, void *stream, shmem_team_t team, void *dest,
                                    const void *source, size_t nelems, size_t element, int root);
shmemi_rooted_stream_fn shmemi_broadcast_on_stream, shmemi_scatter_on_stream,
    shmemi_gather_on_stream;
int shmemi_alltoalls_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                               const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems,
                               size_t element);

#endif
