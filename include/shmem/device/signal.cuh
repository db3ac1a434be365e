// Sending signals, alone and after a put; signaling.h gives the contract.
#ifndef SHMEMI_SIGNAL_CUH
#define SHMEMI_SIGNAL_CUH

#include "../constants.h"
#include "atomic.cuh"
#include "rma.cuh"

namespace shmemi
{

SHMEMI_FAST bool is_signal_op(int sig_op)
{
    return (sig_op == SHMEM_SIGNAL_SET) | (sig_op == SHMEM_SIGNAL_ADD);
}

SHMEMI_FAST shmemi_atomic_op checked_signal_op(const char *call, int sig_op)
{
    if (!is_signal_op(sig_op))
        fault(call, SHMEMI_FAULT_SIGNAL_OP, sig_op);
    return sig_op == SHMEM_SIGNAL_SET ? SHMEMI_ATOMIC_SWAP : SHMEMI_ATOMIC_ADD;
}

template <class Scope>
SHMEMI_FAST void signal_op(const char *call, uint64_t *sig_addr, uint64_t signal, int sig_op,
                           int pe)
{
    run_atomic(call, checked_signal_op(call, sig_op), sig_addr, &signal, nullptr, pe, false);
}

// Tells those who read the word of the stores before it, the whole scope's too.
SHMEMI_FAST void release_signal(void *word, uint64_t signal, bool adds)
{
    if (!adds)
        shmemi_store_release((uint64_t *)word, signal);
    else
        asm volatile("red.release.sys.global.add.u64 [%0], %1;" ::"l"(word), "l"(signal)
                     : "memory");
}

// A call's arguments. There are too many for registers.
struct PutSignal {
    const char *call;
    void *dest;
    const void *source;
    size_t nbytes;
    uint64_t *sig_addr, signal;
    int sig_op, pe;
    bool blocking;
};

// Posts `nbytes` of a put with its signal, and returns true. If the data needs several slots, it
// posts that alone, and a call with no data must follow.
SHMEMI_RARE bool far_put_signal(OnStack<const PutSignal> put_at, size_t nbytes, unsigned rank,
                                unsigned size)
{
    SHMEMI_USE_ABI(far_put_signal);
    const PutSignal &put = *put_at;
    shmemi_ring_request request =
        request_for(SHMEMI_RING_PUT, nbytes ? put.dest : put.sig_addr, put.source, nbytes, put.pe);
    keep_in_memory(rank, size, request);
    check_pe(put.call, put.pe);
    check_alignment(put.call, put.sig_addr, sizeof put.signal);
    unsigned segment = checked_segment(put.call, put.sig_addr, sizeof put.signal);
    request.detail.signal = {offset_in(segment, put.sig_addr), put.signal, segment,
                             (uint32_t)checked_signal_op(put.call, put.sig_op)};
    if (request.nbytes)
        check_local(put.call, put.source, request.nbytes);
    locate(put.call, request, request.nbytes);
    request.place = place_of(request, put.blocking);
    if (is_one_piece(request))
        request.verb = SHMEMI_RING_PUT_SIGNAL;
    post_together(put.call, request, put.blocking, rank, size);
    return request.verb == SHMEMI_RING_PUT_SIGNAL;
}

// Any arguments, on any path. It has one sync, as the common case does.
template <class Scope> SHMEMI_RARE void put_signal_slowly(OnStack<const PutSignal> put_at)
{
    SHMEMI_USE_ABI(put_signal_slowly<Scope>);
    const PutSignal &put = *put_at;
    checked_signal_op(put.call, put.sig_op);
    Share share = share_of(put.source, true, Scope::rank(), Scope::size());
    keep_in_memory(share);
    char *remote = put.nbytes ? near_side(put.dest, put.nbytes, put.source, put.nbytes, put.pe,
                                          SHMEMI_PUTS, Scope::rank())
                              : nullptr;
    bool posted = !remote && put.nbytes > 0, signalled = false;
    keep_in_memory(posted, signalled);
    if (remote && !share.idle)
        copy_share<Scope, OwnSource>(remote, (const char *)put.source, put.nbytes, share);
    else if (posted && !share.idle)
        signalled = far_put_signal(put, put.nbytes, share.rank, share.size);
    Scope::sync_anywhere();
    if (Scope::rank() != 0)
        return;
    void *word = mapped_word(put.call, put.sig_addr, sizeof put.signal, put.pe,
                             !posted & (put.sig_op == SHMEM_SIGNAL_SET));
    // A store would overtake posted data.
    if (word && !posted)
        release_signal(word, put.signal, put.sig_op == SHMEM_SIGNAL_ADD);
    else if (!signalled)
        far_put_signal(put, 0, 0, 1);
}

// What lies between the call's first sync and its last.
template <class Scope>
SHMEMI_FAST void put_then_signal(const char *call, void *dest, const void *source, size_t nbytes,
                                 uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                                 bool blocking)
{
    auto pin = [&] {
        nbytes = pinned_size<Scope>(nbytes);
        dest = pinned(dest), source = pinned(source), sig_addr = pinned(sig_addr), pe = pinned(pe);
    };
    if (!Scope::has_many_warps || has_part(pinned(nbytes), Scope::rank())) {
        // All warps of a large put pay for the tests, so a block's may leave the caller's loop.
        if (!Scope::has_many_warps)
            pin();
        bool near = is_near<Scope>(dest, source, nbytes, pe) & is_near_word(sig_addr) &
                    has_atomics_on(pe) & is_signal_op(sig_op);
        bool common = near & is_short<Scope>(dest, source, nbytes, Scope::size());
        if (Scope::has_many_warps)
            pin();
        char *remote = copy_in_run((char *)dest, pe);
        if (__builtin_expect(common, true)) {
            copy_short<Scope, OwnSource>(as_global(remote), source, nbytes, Scope::rank(),
                                         Scope::size());
        } else if (near) {
            copy_otherwise<Scope, OwnSource>(as_global(remote), source, nbytes, Scope::rank(),
                                             Scope::size());
        } else {
            const PutSignal put = {call,   dest,   source, nbytes,  sig_addr,
                                   signal, sig_op, pe,     blocking};
            return put_signal_slowly<Scope>(put);
        }
    }
    // The peer waits for all that follows the sync, and a block's ranks are slow to read.
    bool first_of_block = Scope::has_many_warps && Scope::rank() == 0;
    Scope::sync_anywhere();
    if (Scope::has_many_warps ? first_of_block : Scope::rank() == 0)
        release_signal(copy_in_run(sig_addr, pe), signal, sig_op == SHMEM_SIGNAL_ADD);
}

template <class Scope>
SHMEMI_FAST void put_signal(const char *call, void *dest, const void *source, size_t nelems,
                            size_t element, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                            bool blocking)
{
    set_apart();
    Scope::sync();
    put_then_signal<Scope>(call, dest, source, checked_typed_bytes<Scope>(call, nelems, element),
                           sig_addr, signal, sig_op, pe, blocking);
    Scope::sync();
}

} // namespace shmemi

#endif
