// Fence, quiet and flush. Stores are ordered by a fence instruction, and posted requests by their
// tickets.
#ifndef SHMEMI_ORDER_CUH
#define SHMEMI_ORDER_CUH

#include "proxy.cuh"

namespace shmemi
{

// Each of these reads a ticket count before its fence instruction, so that the two can overlap. It
// is 0 unless a request was ever posted.

// The host orders requests among themselves, so this waits only for those that a later store could
// overtake.
template <class Scope> SHMEMI_FAST void fence(const char *call)
{
    require_binding(call);
    shmemi_ring_producers *producers = &state().control->producers;
    uint64_t posted = shmemi_load_relaxed(&producers->posted);
    uint64_t mapped = shmemi_load_relaxed(&producers->mapped);
    fence_release();
    if (posted)
        raise_mark(&producers->fenced, posted);
    if (__builtin_expect(mapped != 0, false))
        await_tickets(call, mapped);
}

// Sequentially consistent, so that a later get cannot pass an earlier put.
SHMEMI_FAST void complete_up_to(const char *call, const uint64_t *mark)
{
    uint64_t tickets = shmemi_load_relaxed(mark);
    fence_seq_cst();
    if (__builtin_expect(tickets != 0, false))
        await_tickets(call, tickets);
}

template <class Scope> SHMEMI_FAST void quiet(const char *call)
{
    require_binding(call);
    complete_up_to(call, &state().control->producers.posted);
}

template <class Scope>
SHMEMI_FAST void pe_quiet(const char *call, const int *target_pes, size_t npes)
{
    require_binding(call);
    if (npes && !target_pes)
        fault(call, SHMEMI_FAULT_NULL_BUFFER, npes * sizeof *target_pes);
    bool all_mapped = true;
#pragma unroll 1
    for (size_t i = 0; i < npes; i++) {
        check_pe(call, target_pes[i]);
        all_mapped &= is_mapped(target_pes[i]);
    }
    shmemi_ring_producers *producers = &state().control->producers;
    complete_up_to(call, all_mapped ? &producers->mapped : &producers->posted);
}

// Every other put has read its source before it returns.
template <class Scope> SHMEMI_FAST void flush(const char *call)
{
    require_binding(call);
    if (uint64_t tickets = shmemi_load_relaxed(&state().control->producers.registered))
        await_sources(call, tickets);
}

} // namespace shmemi

#endif
