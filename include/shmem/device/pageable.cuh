// Moving bytes between the device heap and host memory that only the progress thread reaches.
#ifndef SHMEMI_PAGEABLE_CUH
#define SHMEMI_PAGEABLE_CUH

#include "team.cuh"

namespace shmemi
{

// By one thread, after a sync with those that wrote the bytes. It is complete on return.
SHMEMI_RARE void move_by_host(const char *call, shmemi_ring_verb verb, const void *symmetric,
                              const void *pageable, size_t nbytes, int pe)
{
    SHMEMI_USE_ABI(move_by_host);
    shmemi_ring_request request = request_for(verb, symmetric, pageable, nbytes, pe);
    request.offset = location_of(symmetric);
    request.segment = SHMEMI_DEVICE_HEAP;
    request.place = SHMEMI_RING_ON_HOST;
    keep_in_memory(call, request);
    post(call, request, Contiguous(), true);
    if (request.verb == SHMEMI_RING_PUT)
        await_tickets(call, shmemi_load_relaxed(&state().control->producers.posted));
}

// By a block, between two syncs. One side is in this PE's work area.
SHMEMI_FAST void copy_own(const char *call, char *area, char *users, size_t nbytes, bool inwards,
                          bool is_pageable)
{
    __syncthreads();
    if (!is_pageable)
        copy_ragged<OwnSource>(inwards ? area : users, inwards ? users : area, nbytes, threadIdx.x,
                               blockDim.x);
    else if (threadIdx.x == 0 && nbytes)
        move_by_host(call, inwards ? SHMEMI_RING_PUT : SHMEMI_RING_GET, area, users, nbytes,
                     state().my_pe);
    __syncthreads();
}

} // namespace shmemi

#endif
