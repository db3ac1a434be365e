// Atomics. The processor that owns a word carries out every one on it; atomics.h gives the
// contract.
#ifndef SHMEMI_ATOMIC_CUH
#define SHMEMI_ATOMIC_CUH

#include "proxy.cuh"

namespace shmemi
{

// A call's arguments, while it is out of line.
struct AtomicCall {
    const char *call;
    const void *dest;
    shmemi_atomic_request atomic;
    int pe;
    bool fetches;
};

// Checks an atomic that is not on a mapped word, and posts it.
SHMEMI_RARE uint64_t far_atomic(OnStack<const AtomicCall> given_at)
{
    SHMEMI_USE_ABI(far_atomic);
    const AtomicCall &given = *given_at;
    check_alignment(given.call, given.dest, given.atomic.width);
    uint64_t old = 0;
    shmemi_ring_request request =
        request_for(given.fetches ? SHMEMI_RING_FETCH : SHMEMI_RING_UPDATE, given.dest, &old,
                    given.atomic.width, given.pe);
    locate(given.call, request, request.nbytes);
    request.detail.atomic = given.atomic;
    post(given.call, request, Contiguous(), true);
    return old;
}

// It may also be false of a peer that has them.
SHMEMI_FAST bool has_atomics_on(int pe)
{
    return (state().peer_atomics != 0) | (pe == state().my_pe);
}

// That PE's copy of the word, or null if the operation must be posted or the arguments are bad. A
// plain load or store needs no atomics, but must not pass one that was posted.
SHMEMI_FAST void *mapped_word(const char *call, const void *dest, unsigned width, int pe,
                              bool is_plain)
{
    keep_in_memory(call, dest, pe, is_plain);
    void *word = look_up_mapping(dest, width, pe, SHMEMI_ATOMICS);
    if (!word | (((uintptr_t)dest & (width - 1)) != 0))
        return nullptr;
    if (state().atomics_by_peer[pe])
        return word;
    if (!is_plain)
        return nullptr;
    keep_in_memory(word);
    if (uint64_t tickets = shmemi_load_relaxed(&state().control->producers.mapped))
        await_tickets(call, tickets);
    return word;
}

SHMEMI_FAST uint64_t near_atomic(void *word, shmemi_atomic_request request, bool fetches)
{
    if (request.op != SHMEMI_ATOMIC_SWAP || fetches)
        return shmemi_atomic_apply(as_global(word), request);
    store_word(word, request.operand, request.width);
    return 0;
}

SHMEMI_FAST bool is_plain(const AtomicCall &given)
{
    return (given.atomic.op == SHMEMI_ATOMIC_LOAD) |
           ((given.atomic.op == SHMEMI_ATOMIC_SWAP) & !given.fetches);
}

SHMEMI_RARE uint64_t atomic_slowly(const char *call, const void *dest, uint64_t operand,
                                   uint64_t compare, shmemi_atomic_op op, unsigned width, int pe,
                                   bool fetches)
{
    SHMEMI_USE_ABI(atomic_slowly);
    AtomicCall given = {call, dest, {operand, compare, (uint32_t)op, width}, pe, fetches};
    keep_in_memory(given);
    void *word = mapped_word(given.call, given.dest, given.atomic.width, given.pe, is_plain(given));
    return word ? near_atomic(word, given.atomic, given.fetches) : far_atomic(given);
}

template <class T>
SHMEMI_FAST uint64_t run_atomic(const char *call, shmemi_atomic_op op, const T *dest,
                                const void *value, const void *cond, int pe, bool fetches)
{
    uint64_t operand = bits_at<T>(value), compare = bits_at<T>(cond);
    compiler_barrier();
    dest = pinned(dest), pe = pinned(pe);
    if (__builtin_expect(in_run(pe) & is_near_word(dest) & has_atomics_on(pe), true))
        return near_atomic(copy_in_run(dest, pe), {operand, compare, (uint32_t)op, sizeof(T)},
                           fetches);
    return atomic_slowly(call, dest, operand, compare, op, sizeof(T), pe, fetches);
}

template <class Scope, class T>
SHMEMI_FAST void atomic(const char *call, shmemi_atomic_op op, T *dest, const void *value, size_t,
                        int pe)
{
    run_atomic(call, op, dest, value, nullptr, pe, false);
}

template <class Scope, class T>
SHMEMI_FAST void fetch(const char *call, shmemi_atomic_op op, const T *dest, const void *value,
                       const void *cond, size_t, int pe, T *result)
{
    set_bits(result, run_atomic(call, op, dest, value, cond, pe, true));
    // Pairs with the fence of whoever wrote the value, as a lock needs.
    fence_acquire();
}

template <class Scope, class T>
SHMEMI_FAST void fetch_nbi(const char *call, shmemi_atomic_op op, const T *dest, const void *value,
                           const void *cond, size_t width, int pe, T *result)
{
    if (!result)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, width);
    T old;
    set_bits(&old, run_atomic(call, op, dest, value, cond, pe, true));
    *result = old;
}

} // namespace shmemi

#endif
