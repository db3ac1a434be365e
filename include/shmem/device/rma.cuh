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
    SHMEMI_USE_ABI(far_transfer);
    shmemi_ring_request request = request_for(verb, symmetric, local, nbytes, pe);
    keep_in_memory(request, call, blocking, rank, size);
    check_pe(call, request.pe);
    if (request.nbytes == 0)
        return;
    check_local(call, request.local, request.nbytes);
    locate(call, request, request.nbytes);
    request.place = place_of(request, blocking);
    post_together(call, request, blocking, rank, size);
}

// The symmetric side of a transfer, or null if it takes the far path, which also finds all faults.
SHMEMI_FAST char *near_side(const void *symmetric, size_t extent, const void *local, size_t nbytes,
                            int pe, shmemi_traffic kind, unsigned rank)
{
    return local && !overruns(local, nbytes) ? look_up_mapping(symmetric, extent, pe, kind, rank)
                                             : nullptr;
}

template <class Scope, class Source>
SHMEMI_RARE void copy_share(char *dest, const char *source, size_t nbytes, Share share)
{
    SHMEMI_USE_ABI(copy_share<Scope, Source>);
    copy<Scope, Source, true>(dest, source, nbytes, share.rank, share.size);
}

// How the bytes move to or from a mapped peer.
struct PlainCopier {
    template <class Scope, class Source>
    SHMEMI_FAST void run(char *dest, const char *source, size_t nbytes, Share share)
    {
        copy_share<Scope, Source>(dest, source, nbytes, share);
    }
};

// Any arguments, on any path, between the scope's two syncs.
template <class Scope, shmemi_ring_verb Verb, class Copier>
SHMEMI_FAST void transfer_by(const Copier &copier, const char *call, const void *symmetric,
                             const void *local, size_t nbytes, int pe, bool blocking)
{
    Share share = share_of(local, Verb == SHMEMI_RING_PUT, Scope::rank(), Scope::size());
    if (share.idle)
        return;
    keep_in_memory(call, symmetric, local, nbytes, pe, blocking, share);
    char *remote = near_side(symmetric, nbytes, local, nbytes, pe,
                             Verb == SHMEMI_RING_PUT ? SHMEMI_PUTS : SHMEMI_GETS, share.rank);
    if (!remote)
        far_transfer(call, Verb, symmetric, local, nbytes, pe, blocking, share.rank, share.size);
    else if (Verb == SHMEMI_RING_PUT)
        copier.template run<Scope, OwnSource>(as_global(remote), (const char *)local, nbytes,
                                              share);
    else
        copier.template run<Scope, PeerSource>((char *)local, as_global(remote), nbytes, share);
}

template <class Scope, shmemi_ring_verb Verb>
SHMEMI_RARE void transfer_slowly(const char *call, const void *symmetric, const void *local,
                                 size_t nbytes, int pe, bool blocking)
{
    SHMEMI_USE_ABI(transfer_slowly<Scope, Verb>);
    transfer_by<Scope, Verb>(PlainCopier(), call, symmetric, local, nbytes, pe, blocking);
}

// Whether a transfer is valid, is to the run, and is shared by all threads of the scope.
template <class Scope>
SHMEMI_FAST bool is_near(const void *symmetric, const void *local, size_t nbytes, int pe)
{
    return in_run(pe) & in_heap(symmetric, nbytes) & is_plainly_usable(local, nbytes) &
           (Scope::lanes == 1 || !__isLocal(local));
}

// Whether the thread's warp may have bytes to move, by a copy or through the ring. The others skip
// a block's tests, at each of which all its warps would take turns. The first always takes part.
// The vote tells the compiler that no warp diverges, which saves registers.
SHMEMI_FAST bool has_part(size_t nbytes, unsigned rank, bool anyway = false)
{
    return __any_sync(~0u, (rank * 16 <= nbytes - 1) | anyway);
}

template <class Scope, shmemi_ring_verb Verb>
SHMEMI_FAST void transfer(const char *call, const void *symmetric, const void *local, size_t nelems,
                          size_t element, int pe, bool blocking)
{
    const bool puts = Verb == SHMEMI_RING_PUT;
    typedef typename Either<puts, OwnSource, PeerSource>::Type Source;
    set_apart();
    Scope::sync();
    size_t nbytes = checked_typed_bytes<Scope>(call, pinned_size<Scope>(nelems), element);
    unsigned rank = Scope::rank();
    if (!Scope::has_many_warps || has_part(nbytes, rank, !puts && __isLocal(local))) {
        symmetric = pinned(symmetric), local = pinned(local), pe = pinned(pe);
        unsigned size = Scope::size();
        bool near = is_near<Scope>(symmetric, local, nbytes, pe);
        bool common = near & is_short<Scope>(symmetric, local, nbytes, size);
        char *remote = copy_in_run((const char *)symmetric, pe);
        if (__builtin_expect(common, true))
            copy_short<Scope, Source>(puts ? as_global(remote) : (void *)local,
                                      puts ? local : as_global(remote), nbytes, rank, size);
        else if (near)
            copy_otherwise<Scope, Source>(puts ? as_global(remote) : (void *)local,
                                          puts ? local : as_global(remote), nbytes, rank, size);
        else
            transfer_slowly<Scope, Verb>(call, symmetric, local, nbytes, pe, blocking);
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

// A value travels to and from these in a register, so that the caller's can stay in one.

SHMEMI_RARE void put_word(const char *call, void *dest, uint64_t bits, unsigned width, int pe)
{
    SHMEMI_USE_ABI(put_word);
    if (char *remote = mapping_of(dest, width, pe, SHMEMI_PUTS, 0))
        store_word(remote, bits, width);
    else
        far_transfer(call, SHMEMI_RING_PUT, dest, &bits, width, pe, true, 0, 1);
}

template <class Word> SHMEMI_RARE Word get_word(const char *call, const Word *source, int pe)
{
    SHMEMI_USE_ABI(get_word<Word>);
    if (char *remote = look_up_mapping(source, sizeof(Word), pe, SHMEMI_GETS))
        return *(const volatile Word *)as_global(remote);
    Word fetched;
    far_transfer(call, SHMEMI_RING_GET, source, &fetched, sizeof fetched, pe, true, 0, 1);
    return fetched;
}

// An element that starts in the heap ends there too, since both are aligned.

template <class Scope, class T>
SHMEMI_FAST void p(const char *call, T *dest, const T *value, size_t, int pe)
{
    dest = pinned(dest), pe = pinned(pe);
    if (__builtin_expect(in_run(pe) & starts_in_heap(dest), true))
        *(volatile WordOf<T> *)as_global(copy_in_run(dest, pe)) = bits_at<T>(value);
    else
        put_word(call, dest, bits_at<T>(value), sizeof(T), pe);
}

template <class Scope, class T>
SHMEMI_FAST void g(const char *call, const T *source, size_t, int pe, T *result)
{
    const WordOf<T> *word = (const WordOf<T> *)pinned(source);
    pe = pinned(pe);
    set_bits(result, __builtin_expect(in_run(pe) & starts_in_heap(word), true)
                         ? *(const volatile WordOf<T> *)as_global(copy_in_run(word, pe))
                         : get_word(call, word, pe));
}

} // namespace shmemi

#endif
