// From a symmetric address and a PE to the path that reaches it.
#ifndef SHMEMI_ADDRESS_CUH
#define SHMEMI_ADDRESS_CUH

#include "fault.cuh"

namespace shmemi
{

SHMEMI_FAST uint64_t offset_in(int segment, const void *address)
{
    return (uintptr_t)address - (uintptr_t)state.segments[segment];
}

// The common case, known from constants alone: the device heap of a nearby mapped PE.
SHMEMI_FAST bool is_near(const void *address, size_t nbytes, int pe)
{
    return (unsigned)(pe - state.run_first) < (unsigned)state.run_count &&
           shmemi_fits(offset_in(SHMEMI_DEVICE_HEAP, address), nbytes, state.heap_size);
}

SHMEMI_FAST char *at_distance(const void *address, int distance)
{
    char *remote = (char *)address + distance * state.heap_stride;
    __builtin_assume(__isGlobal(remote));
    return remote;
}

SHMEMI_FAST bool is_mapped(int pe)
{
    return state.peer_distances[pe] != SHMEMI_UNMAPPED;
}

SHMEMI_FAST void check_pe(const char *call, int pe)
{
    if ((unsigned)pe >= (unsigned)state.n_pes)
        fault(call, SHMEMI_FAULT_PE, pe, 0);
}

// The segment that holds the whole range, or -1.
SHMEMI_FAST int find_segment(const void *address, size_t nbytes)
{
    if (shmemi_fits(offset_in(SHMEMI_DEVICE_HEAP, address), nbytes, state.heap_size))
        return SHMEMI_DEVICE_HEAP;
#pragma unroll 1
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        if (shmemi_fits(offset_in(segment, address), nbytes,
                        shmemi_load_relaxed(&state.mailbox->segment_sizes[segment])))
            return segment;
    return -1;
}

} // namespace shmemi

#endif
