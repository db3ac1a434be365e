// Puts and gets. One body serves thread, warp and block; rma.h and shmemx.h give the contracts.
#ifndef SHMEMI_RMA_CUH
#define SHMEMI_RMA_CUH

#include "copy.cuh"
#include "proxy.cuh"

namespace shmemi
{

SHMEMI_FAST bool seems_to_overrun(const void *local, size_t nbytes)
{
    uint64_t offset = offset_in(SHMEMI_DEVICE_HEAP, local);
    return offset < state.heap_size && nbytes > state.heap_size - offset;
}

// Checks a transfer that is not to a mapped address, and posts it.
SHMEMI_RARE void far_transfer(const char *call, shmemi_ring_verb verb, const void *symmetric,
                              const void *local, size_t nbytes, int pe, bool blocking,
                              unsigned rank, unsigned size)
{
    check_pe(call, pe);
    if (nbytes == 0)
        return;
    if (!local)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, nbytes, 0);
    if (seems_to_overrun(local, nbytes) && !holds(SHMEMI_DEVICE_HEAP, local, nbytes))
        fault(call, SHMEMI_FAULT_ADDRESS, (uintptr_t)local, nbytes);
    int segment = checked_segment(call, symmetric, nbytes);
    shmemi_ring_request request = {offset_in(segment, symmetric),
                                   nbytes,
                                   (void *)local,
                                   pe,
                                   (uint8_t)verb,
                                   0,
                                   (uint8_t)segment,
                                   false};
    post_together(call, request, blocking, rank, size);
}

template <class Scope, shmemi_ring_verb Verb>
SHMEMI_FAST void transfer(const char *call, const void *symmetric, const void *local, size_t nelems,
                          size_t element, int pe, bool blocking)
{
    if (nelems > SIZE_MAX / element)
        fault(call, SHMEMI_FAULT_COUNT, nelems, element);
    size_t nbytes = nelems * element;
    unsigned rank = Scope::rank(), size = Scope::size();
    // Threads cannot reach each other's local memory, so they cannot share that work.
    bool alone = size > 1 && __isLocal(local);
    bool idle = alone && Verb == SHMEMI_RING_PUT && rank != 0;
    if (alone)
        rank = 0, size = 1;

    Scope::sync();
    if (!idle) {
        char *remote = local && !seems_to_overrun(local, nbytes)
                           ? mapped_address(symmetric, nbytes, pe)
                           : nullptr;
        if (!remote)
            far_transfer(call, Verb, symmetric, local, nbytes, pe, blocking, rank, size);
        else if (Verb == SHMEMI_RING_PUT)
            copy<Scope, OwnSource>(as_global(remote), local, nbytes, rank, size);
        else
            copy<Scope, PeerSource>((void *)local, as_global(remote), nbytes, rank, size);
    }
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void put(const char *call, void *dest, const void *source, size_t nelems,
                     size_t element, int pe)
{
    transfer<Scope, SHMEMI_RING_PUT>(call, dest, source, nelems, element, pe, true);
}

template <class Scope>
SHMEMI_FAST void put_nbi(const char *call, void *dest, const void *source, size_t nelems,
                         size_t element, int pe)
{
    transfer<Scope, SHMEMI_RING_PUT>(call, dest, source, nelems, element, pe, false);
}

template <class Scope>
SHMEMI_FAST void get(const char *call, void *dest, const void *source, size_t nelems,
                     size_t element, int pe)
{
    transfer<Scope, SHMEMI_RING_GET>(call, source, dest, nelems, element, pe, true);
}

template <class Scope>
SHMEMI_FAST void get_nbi(const char *call, void *dest, const void *source, size_t nelems,
                         size_t element, int pe)
{
    transfer<Scope, SHMEMI_RING_GET>(call, source, dest, nelems, element, pe, false);
}

// The far paths work on a copy of the element, so that the near ones keep it in a register.

template <class Scope, class T>
SHMEMI_FAST void p(const char *call, T *dest, const T *value, size_t element, int pe)
{
    if (char *remote = mapped_address(dest, element, pe)) {
        *(volatile T *)as_global(remote) = *value;
        return;
    }
    T sent = *value;
    far_transfer(call, SHMEMI_RING_PUT, dest, &sent, element, pe, true, 0, 1);
}

template <class Scope, class T>
SHMEMI_FAST void g(const char *call, const T *source, size_t element, int pe, T *result)
{
    if (char *remote = mapped_address(source, element, pe)) {
        *result = *(const volatile T *)as_global(remote);
        return;
    }
    T fetched;
    far_transfer(call, SHMEMI_RING_GET, source, &fetched, element, pe, true, 0, 1);
    *result = fetched;
}

} // namespace shmemi

#endif
