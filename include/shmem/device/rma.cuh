// Puts and gets. One body serves thread, warp and block; rma.h and scopes.h give the contracts.
#ifndef SHMEMI_RMA_CUH
#define SHMEMI_RMA_CUH

#include "copy.cuh"
#include "proxy.cuh"

namespace shmemi
{

// Checks a transfer that is not to a mapped address, and posts it.
SHMEMI_RARE void far_transfer(const char *call, shmemi_ring_verb verb, const void *symmetric,
                              const void *local, size_t nbytes, int pe, bool blocking,
                              unsigned rank, unsigned size)
{
    check_pe(call, pe);
    if (nbytes == 0)
        return;
    check_local(call, local, nbytes);
    shmemi_ring_request request = request_for(call, verb, symmetric, nbytes, local, nbytes, pe);
    request.place = place_of(request, blocking);
    post_together(call, request, blocking, rank, size);
}

// The symmetric side of a transfer, or null if it takes the far path, which also finds all faults.
SHMEMI_FAST char *near_side(const void *symmetric, size_t extent, const void *local, size_t nbytes,
                            int pe, shmemi_traffic kind, unsigned rank)
{
    return local && !overruns(local, nbytes) ? mapped_address(symmetric, extent, pe, kind, rank)
                                             : nullptr;
}

// How the bytes move to or from a mapped peer.
struct PlainCopier {
    template <class Scope, class Source>
    SHMEMI_FAST void run(char *dest, const char *source, size_t nbytes, Share share)
    {
        copy<Scope, Source>(dest, source, nbytes, share.rank, share.size);
    }
};

template <class Scope, shmemi_ring_verb Verb, class Copier = PlainCopier>
SHMEMI_FAST void transfer_bytes(const char *call, const void *symmetric, const void *local,
                                size_t nbytes, int pe, bool blocking, Copier copier = {})
{
    Share share = share_of(local, Verb == SHMEMI_RING_PUT, Scope::rank(), Scope::size());
    Scope::sync();
    if (!share.idle) {
        char *remote = near_side(symmetric, nbytes, local, nbytes, pe,
                                 Verb == SHMEMI_RING_PUT ? SHMEMI_PUTS : SHMEMI_GETS, share.rank);
        if (!remote)
            far_transfer(call, Verb, symmetric, local, nbytes, pe, blocking, share.rank,
                         share.size);
        else if (Verb == SHMEMI_RING_PUT)
            copier.template run<Scope, OwnSource>(as_global(remote), (const char *)local, nbytes,
                                                  share);
        else
            copier.template run<Scope, PeerSource>((char *)local, as_global(remote), nbytes, share);
    }
    Scope::sync();
}

// Whether a block's transfer is valid, is to the run and suits a ShortCopy. Only that case is
// inline, which leaves the caller the registers to work out all of this ahead of its loop.
SHMEMI_FAST bool is_short_for_block(const void *symmetric, const void *local, size_t nbytes, int pe)
{
    return in_run(pe) & in_heap(symmetric, nbytes) & is_plainly_usable(local, nbytes) &
           !__isLocal(local) & ShortCopy::suits(symmetric, local, nbytes, Block::size());
}

// With a sync on each side.
template <shmemi_ring_verb Verb>
SHMEMI_FAST void transfer_short(const void *symmetric, const void *local, size_t nbytes, int pe)
{
    const bool puts = Verb == SHMEMI_RING_PUT;
    char *remote = as_global(copy_in_run((char *)symmetric, pe));
    ShortCopy part(puts ? remote : (char *)local, puts ? local : remote, nbytes, Block::rank());
    Block::sync();
    puts ? part.run<OwnSource>() : part.run<PeerSource>();
    Block::sync();
}

template <shmemi_ring_verb Verb>
SHMEMI_RARE void transfer_by_block(const char *call, const void *symmetric, const void *local,
                                   size_t nbytes, int pe, bool blocking)
{
    transfer_bytes<Block, Verb>(call, symmetric, local, nbytes, pe, blocking);
}

template <class Scope, shmemi_ring_verb Verb>
SHMEMI_FAST void transfer(const char *call, const void *symmetric, const void *local, size_t nelems,
                          size_t element, int pe, bool blocking)
{
    size_t nbytes = checked_bytes(call, nelems, element);
    if (!Scope::has_many_warps)
        transfer_bytes<Scope, Verb>(call, symmetric, local, nbytes, pe, blocking);
    else if (__builtin_expect(is_short_for_block(symmetric, local, nbytes, pe), true))
        transfer_short<Verb>(symmetric, local, nbytes, pe);
    else
        transfer_by_block<Verb>(call, symmetric, local, nbytes, pe, blocking);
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
    if (char *remote = mapped_address(dest, element, pe, SHMEMI_PUTS)) {
        *(volatile WordOf<T> *)as_global(remote) = bits_at<T>(value);
        return;
    }
    WordOf<T> sent = bits_at<T>(value);
    far_transfer(call, SHMEMI_RING_PUT, dest, &sent, element, pe, true, 0, 1);
}

template <class Scope, class T>
SHMEMI_FAST void g(const char *call, const T *source, size_t element, int pe, T *result)
{
    if (char *remote = mapped_address(source, element, pe, SHMEMI_GETS)) {
        set_bits(result, *(const volatile WordOf<T> *)as_global(remote));
        return;
    }
    WordOf<T> fetched;
    far_transfer(call, SHMEMI_RING_GET, source, &fetched, element, pe, true, 0, 1);
    set_bits(result, fetched);
}

} // namespace shmemi

#endif
