// What a reduction checks: its buffers, and that all PEs make the same call.
#ifndef SHMEMI_REDUCE_CHECKS_CUH
#define SHMEMI_REDUCE_CHECKS_CUH

#include "reducers.cuh"
#include "team.cuh"

namespace shmemi
{

template <class Item>
SHMEMI_FAST void check_items(const char *call, const shmemi_level &team, shmemi_reduce_mode mode,
                             const void *dest, size_t dest_bytes, const void *source,
                             size_t source_bytes)
{
    if (!((((uintptr_t)dest | (uintptr_t)source) % alignof(Item) == 0) & in_heap(dest, dest_bytes) &
          in_heap(source, source_bytes)))
        check_buffers(call, dest, dest_bytes, source, source_bytes, alignof(Item));
    if (shmemi_reduction_overlaps(&team, mode, dest, source, dest_bytes))
        fault(call, SHMEMI_FAULT_OVERLAP, (uintptr_t)dest);
}

// With the buffers, so that two calls that the PEs make in different orders differ.
template <class Reducer>
SHMEMI_FAST uint32_t digest_of(const Reducer &reducer, shmemi_reduce_mode mode, const void *dest,
                               const void *source, size_t nelems)
{
    uint64_t buffers =
        location_of(source) + (mode == SHMEMI_SCATTERED ? 0 : location_of(dest) << 28);
    return digest_of(8 * reducer.tag() + mode, nelems, buffers);
}

} // namespace shmemi

#endif
