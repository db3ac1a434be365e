// Fence and quiet. Stores are ordered by a fence instruction, and posted requests by their tickets.
#ifndef SHMEMI_ORDER_CUH
#define SHMEMI_ORDER_CUH

#include "proxy.cuh"

namespace shmemi
{

// Each of these reads a ticket count before its fence instruction, so that the two can overlap. It
// is 0 unless a request was ever posted.

// Requests reach each PE in ticket order, so only those that a later store could overtake matter.
template <class Scope> SHMEMI_FAST void fence(const char *call)
{
    require_binding(call);
    uint64_t tickets = shmemi_load_relaxed(&state.control->mapped_tickets);
    fence_release();
    if (tickets)
        await_tickets(call, tickets);
}

// Sequentially consistent, so that a later get cannot pass an earlier put.
template <class Scope> SHMEMI_FAST void quiet(const char *call)
{
    require_binding(call);
    uint64_t tickets = shmemi_load_relaxed(&state.control->producers.tickets);
    fence_seq_cst();
    if (tickets)
        await_tickets(call, tickets);
}

} // namespace shmemi

#endif
