// From a symmetric address and a PE to the path that reaches it.
#ifndef SHMEMI_ADDRESS_CUH
#define SHMEMI_ADDRESS_CUH

#include "fault.cuh"

namespace shmemi
{

SHMEMI_FAST uint64_t offset_in(int segment, const void *address)
{
    return (uintptr_t)address - (uintptr_t)state().segments[segment];
}

// Lets the compiler use the instructions for global memory.
template <class T> SHMEMI_FAST T *as_global(T *address)
{
    __builtin_assume(__isGlobal(address));
    return address;
}

// The bytes from our heap to the one that many places on.
SHMEMI_FAST ptrdiff_t strides(int count)
{
    return (uint64_t)(count * state().heap_stride) * SHMEMI_STRIDE_UNIT;
}

SHMEMI_FAST bool is_mapped(int pe)
{
    return state().peer_distances[pe] != SHMEMI_UNMAPPED;
}

SHMEMI_FAST void check_pe(const char *call, int pe)
{
    if ((unsigned)pe >= (unsigned)state().n_pes)
        fault(call, SHMEMI_FAULT_PE, pe);
}

SHMEMI_FAST void check_alignment(const char *call, const void *address, size_t width)
{
    if (((uintptr_t)address & (width - 1)) != 0)
        fault(call, SHMEMI_FAULT_ALIGNMENT, (uintptr_t)address, width);
}

SHMEMI_FAST size_t checked_bytes(const char *call, size_t nelems, size_t element)
{
    if (__umul64hi(nelems, element) != 0)
        fault(call, SHMEMI_FAULT_COUNT, nelems, element);
    return nelems * element;
}

// For an element whose size is a constant. All warps of a block run it, so it is one comparison.
template <class Scope>
SHMEMI_FAST size_t checked_typed_bytes(const char *call, size_t nelems, size_t element)
{
    if (!Scope::has_many_warps)
        return checked_bytes(call, nelems, element);
    if (nelems > ~(size_t)0 / element)
        fault(call, SHMEMI_FAULT_COUNT, nelems, element);
    return nelems * element;
}

SHMEMI_FAST bool seems_to_overrun(const void *local, size_t nbytes)
{
    uint64_t offset = offset_in(SHMEMI_DEVICE_HEAP, local);
    return (offset < state().heap_size) & (nbytes > state().heap_size - offset);
}

SHMEMI_FAST bool holds(int segment, const void *address, size_t nbytes)
{
    uint64_t offset = offset_in(segment, address);
    return (segment == SHMEMI_DEVICE_HEAP && shmemi_fits(offset, nbytes, state().heap_size)) ||
           (offset < state().segment_limits[segment] &&
            shmemi_fits(offset, nbytes,
                        shmemi_load_relaxed(&state().mailbox->segment_sizes[segment])));
}

SHMEMI_RARE int checked_segment(const char *call, const void *address, size_t nbytes)
{
    SHMEMI_USE_ABI(checked_segment);
#pragma unroll 1
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        if (holds(segment, address, nbytes))
            return segment;
    fault(call, SHMEMI_FAULT_ADDRESS, (uintptr_t)address, nbytes);
}

// All threads agree on this, also if some still see the heap's old size.
SHMEMI_FAST bool overruns(const void *local, size_t nbytes)
{
    return seems_to_overrun(local, nbytes) && !holds(SHMEMI_DEVICE_HEAP, local, nbytes);
}

SHMEMI_RARE void check_local(const char *call, const void *local, size_t nbytes)
{
    SHMEMI_USE_ABI(check_local);
    if (!local)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, nbytes);
    if (overruns(local, nbytes))
        fault(call, SHMEMI_FAULT_ADDRESS, (uintptr_t)local, nbytes);
}

// The first thread counts for its scope.
SHMEMI_FAST void count_traffic(shmemi_traffic kind, unsigned rank, int pe, size_t nbytes)
{
    if (state().counters && kind != SHMEMI_UNCOUNTED && rank == 0 && nbytes > 0)
        shmemi_add_counter(&as_global(state().counters)[pe][kind], {1, nbytes});
}

// That PE's copy of the range, or null if the GPU does not reach it.
SHMEMI_FAST char *peers_copy(const void *address, size_t nbytes, int pe)
{
    return is_mapped(pe) && holds(SHMEMI_DEVICE_HEAP, address, nbytes)
               ? (char *)address + strides(state().peer_distances[pe])
               : nullptr;
}

// Global memory that is not symmetric, such as cudaMalloc's.
SHMEMI_FAST bool is_private(const void *address)
{
    bool symmetric = false;
#pragma unroll
    for (int segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        symmetric |= offset_in(segment, address) < state().segment_limits[segment];
    return address && __isGlobal(address) && !symmetric;
}

// Counts an operation, and returns where loads and stores carry it out. Null if they cannot, or if
// the arguments are bad. A put or get to this PE may name any global memory.
SHMEMI_FAST char *mapping_of(const void *address, size_t nbytes, int pe, shmemi_traffic kind,
                             unsigned rank)
{
    if ((unsigned)pe >= (unsigned)state().n_pes)
        return nullptr;
    count_traffic(kind, rank, pe, nbytes);
    if (pe == state().my_pe && kind != SHMEMI_ATOMICS && is_private(address))
        return (char *)address;
    return peers_copy(address, nbytes, pe);
}

SHMEMI_RARE char *look_up_mapping(const void *address, size_t nbytes, int pe, shmemi_traffic kind,
                                  unsigned rank = 0)
{
    SHMEMI_USE_ABI(look_up_mapping);
    return mapping_of(address, nbytes, pe, kind, rank);
}

// The common case is known from constants alone. A lone thread pays dearly for each branch, so
// callers join such tests with &, and leave all else to a slower path.
SHMEMI_FAST bool in_heap(const void *address, size_t nbytes)
{
    uint64_t offset = offset_in(SHMEMI_DEVICE_HEAP, address);
    return (offset < state().heap_size) & (nbytes <= state().heap_size - offset);
}

// Neither null nor across the heap's end. It may also be false of a good buffer.
SHMEMI_FAST bool is_plainly_usable(const void *local, size_t nbytes)
{
    return (local != nullptr) &
           (nbytes <= state().heap_size - offset_in(SHMEMI_DEVICE_HEAP, local));
}

SHMEMI_FAST bool in_run(int pe)
{
    return (unsigned)(pe - state().run_first) < (unsigned)state().run_count;
}

SHMEMI_FAST bool starts_in_heap(const void *address)
{
    return offset_in(SHMEMI_DEVICE_HEAP, address) < state().heap_size;
}

// The heap's end is aligned too.
template <class T> SHMEMI_FAST bool is_near_word(const T *word)
{
    return ((uintptr_t)word % sizeof(T) == 0) & starts_in_heap(word);
}

template <class T> SHMEMI_FAST T *copy_in_run(const T *address, int pe)
{
    return (T *)((char *)address + strides(pe - state().my_pe));
}

} // namespace shmemi

#endif
