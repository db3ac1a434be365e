// Puts and gets. One body serves thread, warp and block; rma.h and shmemx.h give the contracts.
#ifndef SHMEMI_RMA_CUH
#define SHMEMI_RMA_CUH

#include "copy.cuh"
#include "proxy.cuh"

namespace shmemi
{

// Checks a transfer that is_near() did not vouch for, and posts it unless the target turns out to
// be mapped. Returns the mapped address, or null when nothing is left to do.
SHMEMI_RARE char *far_transfer(const char *call, shmemi_ring_verb verb, const void *symmetric,
                               const void *local, size_t nbytes, int pe, bool blocking,
                               unsigned rank, unsigned size)
{
    check_pe(call, pe);
    if (nbytes == 0)
        return nullptr;
    if (!local)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, nbytes, 0);
    int segment = find_segment(symmetric, nbytes);
    if (segment < 0)
        fault(call, SHMEMI_FAULT_ADDRESS, (uintptr_t)symmetric, nbytes);
    if (segment == SHMEMI_DEVICE_HEAP && is_mapped(pe))
        return at_distance(symmetric, state.peer_distances[pe]);

    shmemi_ring_request request = {
        offset_in(segment, symmetric), nbytes, (void *)local, pe, (uint8_t)verb, 0, (uint8_t)segment};
    post_together(call, request, blocking, rank, size);
    return nullptr;
}

// The address to copy to or from, or null when the transfer has been dealt with.
SHMEMI_FAST char *route(const char *call, shmemi_ring_verb verb, const void *symmetric,
                        const void *local, size_t nbytes, int pe, bool blocking, unsigned rank,
                        unsigned size)
{
    if (is_near(symmetric, nbytes, pe) && local)
        return at_distance(symmetric, pe - state.my_pe);
    return far_transfer(call, verb, symmetric, local, nbytes, pe, blocking, rank, size);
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
    char *remote =
        idle ? nullptr : route(call, Verb, symmetric, local, nbytes, pe, blocking, rank, size);
    if (remote) {
        __builtin_assume(__isGlobal(remote));
        if (Verb == SHMEMI_RING_PUT)
            copy<Scope, OwnSource>(remote, local, nbytes, rank, size);
        else
            copy<Scope, PeerSource>((void *)local, remote, nbytes, rank, size);
    }
    Scope::sync();
}

template <class Scope>
SHMEMI_FAST void put(const char *call, void *dest, const void *source, size_t nelems, size_t element,
                     int pe)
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
SHMEMI_FAST void get(const char *call, void *dest, const void *source, size_t nelems, size_t element,
                     int pe)
{
    transfer<Scope, SHMEMI_RING_GET>(call, source, dest, nelems, element, pe, true);
}

template <class Scope>
SHMEMI_FAST void get_nbi(const char *call, void *dest, const void *source, size_t nelems,
                         size_t element, int pe)
{
    transfer<Scope, SHMEMI_RING_GET>(call, source, dest, nelems, element, pe, false);
}

// The far paths take and return the element by value, so that the near ones keep it in a register.

template <class T> SHMEMI_RARE void far_p(const char *call, T *dest, T value, int pe)
{
    if (char *remote = far_transfer(call, SHMEMI_RING_PUT, dest, &value, sizeof value, pe, true, 0, 1))
        *(volatile T *)remote = value;
}

template <class T> SHMEMI_RARE T far_g(const char *call, const T *source, int pe)
{
    T value;
    char *remote = far_transfer(call, SHMEMI_RING_GET, source, &value, sizeof value, pe, true, 0, 1);
    return remote ? *(const volatile T *)remote : value;
}

template <class Scope, class T>
SHMEMI_FAST void p(const char *call, T *dest, const T *value, size_t element, int pe)
{
    if (is_near(dest, element, pe))
        *(volatile T *)at_distance(dest, pe - state.my_pe) = *value;
    else
        far_p(call, dest, *value, pe);
}

template <class Scope, class T>
SHMEMI_FAST void g(const char *call, const T *source, size_t element, int pe, T *result)
{
    *result = is_near(source, element, pe)
                  ? *(const volatile T *)at_distance(source, pe - state.my_pe)
                  : far_g(call, source, pe);
}

} // namespace shmemi

#endif
