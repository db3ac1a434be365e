/* Collectives on a stream. */
#ifndef SHMEMI_COLL_STREAM_COLL_H
#define SHMEMI_COLL_STREAM_COLL_H

#include "host/job/state.h"

int shmemi_team_sync_on_stream(const char *call, void *stream, shmem_team_t team);
int shmemi_team_barrier_on_stream(const char *call, void *stream, shmem_team_t team);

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
int shmemi_reduce_on_stream(const char *call, void *stream, shmem_team_t team, void *dest,
                            const void *source, size_t nelems, int dtype, shmemi_operator op,
                            shmemi_reduce_mode mode);

#endif
