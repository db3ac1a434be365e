/* What collectives on a stream share. They are checked now, and carried out when the stream gets
 * there. */
#ifndef SHMEMI_COLL_STREAM_CALL_H
#define SHMEMI_COLL_STREAM_CALL_H

#include "host/coll/pe_set.h"

typedef struct {
    shmemi_pe_set set;
    const shmemi_stream_collectives *launch;
    const shmemi_team_on_gpu *gpu;
    shmemi_gpu_team team;
    void *stream;
} shmemi_stream_call;

/* False for SHMEM_TEAM_INVALID. */
bool shmemi_begin_on_stream(const char *call, void *stream, shmem_team_t handle,
                            shmemi_stream_call *begun);
/* Sets the digest, from the call's name and what else must be equal on all PEs. */
void shmemi_sign_on_stream(shmemi_stream_call *begun, uint64_t size, uint64_t detail);
/* For a call that has nothing to move. */
void shmemi_launch_empty(const shmemi_stream_call *begun);

/* Checks a buffer, which is usable unless it is pageable. One of no bytes is not used. */
shmemi_reach shmemi_reach_on_stream(const char *call, const void *buffer, size_t nbytes);

/* Cuts up and launches a call that has its buffers and their reaches, its kind and its sizes. */
void shmemi_launch_flat(const shmemi_stream_call *begun, shmemi_flat_call *call,
                        const shmemi_reduce_kernels *kernels, bool by_packets);

int shmemi_team_sync_on_stream(const char *call, void *stream, shmem_team_t team);
int shmemi_team_barrier_on_stream(const char *call, void *stream, shmem_team_t team);

#endif
