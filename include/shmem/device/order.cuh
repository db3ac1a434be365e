// Fence and quiet. Stores are ordered by a fence instruction, and posted requests by their tickets.
#ifndef SHMEMI_ORDER_CUH
#define SHMEMI_ORDER_CUH

#include "proxy.cuh"

namespace shmemi
{

// Read before a fence instruction and awaited after it. The loads then overlap the fence, and it
// makes the read of the cached counter an acquire.
class Backlog
{
  public:
    __device__ __forceinline__ explicit Backlog(const uint64_t *tickets)
        : end(shmemi_load_relaxed(tickets)),
          completed(shmemi_load_relaxed(&state.control->producers.cached_completed))
    {
    }
    // Whether there was anything to wait for.
    __device__ __forceinline__ bool await(const char *call) const
    {
        if (completed < end)
            await_tickets(call, end);
        return completed < end;
    }

  private:
    uint64_t end, completed;
};

// Requests reach each PE in ticket order, so only those that a later store could overtake matter.
template <class Scope> SHMEMI_FAST void fence(const char *call)
{
    require_binding(call);
    Backlog backlog(&state.control->mapped_tickets);
    fence_acq_rel();
    backlog.await(call);
}

// Sequentially consistent, so that a later get cannot pass an earlier put.
template <class Scope> SHMEMI_FAST void quiet(const char *call)
{
    require_binding(call);
    Backlog backlog(&state.control->producers.tickets);
    fence_seq_cst();
    backlog.await(call);
}

} // namespace shmemi

#endif
