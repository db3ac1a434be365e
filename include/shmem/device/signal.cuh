// Sending signals, alone and after a put; signaling.h gives the contract.
#ifndef SHMEMI_SIGNAL_CUH
#define SHMEMI_SIGNAL_CUH

#include "../constants.h"
#include "atomic.cuh"
#include "rma.cuh"

namespace shmemi
{

SHMEMI_FAST shmemi_atomic_op checked_signal_op(const char *call, int sig_op)
{
    if (sig_op != SHMEM_SIGNAL_SET && sig_op != SHMEM_SIGNAL_ADD)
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
SHMEMI_FAST void release_signal(void *word, uint64_t signal, shmemi_atomic_op op)
{
    if (op == SHMEMI_ATOMIC_SWAP)
        shmemi_store_release((uint64_t *)word, signal);
    else
        asm volatile("red.release.sys.global.add.u64 [%0], %1;" ::"l"(word), "l"(signal)
                     : "memory");
}

// Posts a put with its signal, and returns true. If the data needs several slots, it posts that
// alone, and a call with no data must follow.
SHMEMI_RARE bool far_put_signal(const char *call, void *dest, const void *source, size_t nbytes,
                                uint64_t *sig_addr, uint64_t signal, shmemi_atomic_op op, int pe,
                                bool blocking, unsigned rank, unsigned size)
{
    check_pe(call, pe);
    check_alignment(call, sig_addr, sizeof signal);
    unsigned segment = checked_segment(call, sig_addr, sizeof signal);
    if (nbytes)
        check_local(call, source, nbytes);
    shmemi_ring_request request =
        request_for(call, SHMEMI_RING_PUT, nbytes ? dest : sig_addr, nbytes, source, nbytes, pe);
    request.detail.signal = {offset_in(segment, sig_addr), signal, segment, (uint32_t)op};
    request.place = place_of(request, blocking);
    if (is_one_piece(request))
        request.verb = SHMEMI_RING_PUT_SIGNAL;
    post_together(call, request, blocking, rank, size);
    return request.verb == SHMEMI_RING_PUT_SIGNAL;
}

// Any arguments, on any path.
template <class Scope>
SHMEMI_FAST void put_signal_slowly(const char *call, void *dest, const void *source, size_t nbytes,
                                   uint64_t *sig_addr, uint64_t signal, shmemi_atomic_op op, int pe,
                                   bool blocking)
{
    Share share = share_of(source, true, Scope::rank(), Scope::size());
    char *remote =
        nbytes ? near_side(dest, nbytes, source, nbytes, pe, SHMEMI_PUTS, Scope::rank()) : nullptr;
    bool posted = !remote && nbytes > 0, signalled = false;
    // While the heap grows, some warps may be on the quick path, so the shares must be the same.
    if (Scope::has_many_warps && remote && ShortCopy::suits(remote, source, nbytes, share.size))
        ShortCopy(remote, source, nbytes, share.rank).run<OwnSource>();
    else if (remote && !share.idle)
        copy_ragged<OwnSource>(remote, (const char *)source, nbytes, share.rank, share.size);
    else if (posted && !share.idle)
        signalled = far_put_signal(call, dest, source, nbytes, sig_addr, signal, op, pe, blocking,
                                   share.rank, share.size);
    Scope::sync();
    if (Scope::rank() != 0)
        return;
    void *word = mapped_word(sig_addr, sizeof signal, pe);
    // A store would overtake posted data.
    if (word && !posted)
        release_signal(word, signal, op);
    else if (!signalled)
        far_put_signal(call, nullptr, nullptr, 0, sig_addr, signal, op, pe, false, 0, 1);
}

SHMEMI_FAST bool is_near_signal(const uint64_t *sig_addr)
{
    return is_near_word(sig_addr) & (state().peer_atomics != 0);
}

template <class Scope>
SHMEMI_FAST void put_bytes_and_signal(const char *call, void *dest, const void *source,
                                      size_t nbytes, uint64_t *sig_addr, uint64_t signal,
                                      shmemi_atomic_op op, int pe, bool blocking)
{
    bool common = in_run(pe) & in_heap(dest, nbytes) & is_plainly_usable(source, nbytes) &
                  is_near_signal(sig_addr) & (Scope::size() == 1 || !__isLocal(source));
    Scope::sync();
    if (__builtin_expect(common, true)) {
        copy<Scope, OwnSource>(as_global(copy_in_run((char *)dest, pe)), source, nbytes,
                               Scope::rank(), Scope::size());
        Scope::sync();
        if (Scope::rank() == 0)
            release_signal(copy_in_run(sig_addr, pe), signal, op);
    } else {
        put_signal_slowly<Scope>(call, dest, source, nbytes, sig_addr, signal, op, pe, blocking);
    }
    Scope::sync();
}

SHMEMI_RARE void put_signal_by_block(const char *call, void *dest, const void *source,
                                     size_t nbytes, uint64_t *sig_addr, uint64_t signal,
                                     shmemi_atomic_op op, int pe, bool blocking)
{
    put_bytes_and_signal<Block>(call, dest, source, nbytes, sig_addr, signal, op, pe, blocking);
}

template <class Scope>
SHMEMI_FAST void put_signal(const char *call, void *dest, const void *source, size_t nelems,
                            size_t element, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                            bool blocking)
{
    shmemi_atomic_op op = checked_signal_op(call, sig_op);
    size_t nbytes = checked_bytes(call, nelems, element);
    if (!Scope::has_many_warps) {
        put_bytes_and_signal<Scope>(call, dest, source, nbytes, sig_addr, signal, op, pe, blocking);
    } else if (__builtin_expect(
                   is_short_for_block(dest, source, nbytes, pe) & is_near_signal(sig_addr), true)) {
        uint64_t *word = copy_in_run(sig_addr, pe);
        transfer_short<SHMEMI_RING_PUT>(dest, source, nbytes, pe);
        if (Block::rank() == 0)
            release_signal(word, signal, op);
        Block::sync();
    } else {
        put_signal_by_block(call, dest, source, nbytes, sig_addr, signal, op, pe, blocking);
    }
}

} // namespace shmemi

#endif
