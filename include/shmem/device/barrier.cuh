// Barriers over all PEs. Flags only rise, so they are never reset.
#ifndef SHMEMI_BARRIER_CUH
#define SHMEMI_BARRIER_CUH

#include "../detail/schedule.h"
#include "order.cuh"

namespace shmemi
{

SHMEMI_FAST shmemi_device_control *control_at(int distance)
{
    return (shmemi_device_control *)((char *)state().control +
                                     distance * SHMEMI_DEVICE_CONTROL_STRIDE);
}

// A peer that is on time is seen by the first few looks, which do nothing else.
SHMEMI_FAST void await_arrival(const char *call, const uint64_t *flag, uint64_t epoch, int pe)
{
#pragma unroll
    for (int look = 0; look < 3; look++)
        if (shmemi_load_acquire(flag) >= epoch)
            return;
    Spin spin;
    while (shmemi_load_acquire(flag) < epoch)
        if (spin.is_overdue())
            fault(call, SHMEMI_FAULT_BARRIER_TIMEOUT, pe);
}

// The flag that tells the PE `step` + 1 places on that we have arrived.
SHMEMI_FAST uint64_t *flat_flag(unsigned step)
{
    int distance = step + 1;
    distance -= state().my_pe + distance >= state().n_pes ? state().n_pes : 0;
    return &control_at(distance)->flat_arrivals[step];
}

SHMEMI_FAST int flat_source(unsigned step)
{
    int pe = state().my_pe - 1 - step;
    return pe < 0 ? pe + state().n_pes : pe;
}

// Every PE tells every other. The threads divide the peers, and each peer has an epoch of its own,
// so they share nothing. A thread's first peer, usually its only one, is kept out of the loops.
SHMEMI_FAST void flat_barrier(const char *call, bool complete, unsigned rank, unsigned size)
{
    shmemi_device_control *own = state().control;
    unsigned peers = state().n_pes - 1;
    if (rank >= peers)
        return;
    uint64_t *first_flag = flat_flag(rank);
    uint64_t epoch = shmemi_load_relaxed(&own->flat_epochs[rank]);
    uint64_t tickets = complete ? shmemi_load_relaxed(&own->producers.posted) : 0;
    // With the flag stores below, a release: pairs with await_arrival() on each peer.
    fence_release();
    if (__builtin_expect(tickets != 0, 0)) {
        await_tickets(call, tickets);
        fence_release();
    }
    shmemi_store_relaxed(first_flag, ++epoch);
    shmemi_store_relaxed(&own->flat_epochs[rank], epoch);
#pragma unroll 1
    for (unsigned step = rank + size; step < peers; step += size) {
        shmemi_store_relaxed(flat_flag(step), epoch);
        shmemi_store_relaxed(&own->flat_epochs[step], epoch);
    }
    await_arrival(call, &own->flat_arrivals[rank], epoch, flat_source(rank));
#pragma unroll 1
    for (unsigned step = rank + size; step < peers; step += size)
        await_arrival(call, &own->flat_arrivals[step], epoch, flat_source(step));
}

SHMEMI_FAST void signal_round(const char *call, int pe, int round, uint64_t epoch)
{
    if (is_mapped(pe)) {
        shmemi_store_release(&control_at(state().peer_distances[pe])->round_arrivals[round], epoch);
        return;
    }
    shmemi_ring_request request = {
        round * sizeof epoch, sizeof epoch,     &epoch, pe, SHMEMI_RING_PUT,
        SHMEMI_RING_IN_SLOT,  SHMEMI_DOORBELLS, false,  0,  {}};
    post(call, request, Contiguous(), false);
}

// Dissemination, by one thread, over any mix of mapped and unmapped peers.
SHMEMI_RARE void round_barrier(const char *call, bool complete)
{
    require_binding(call);
    if (complete)
        quiet<Thread>(call);
    shmemi_device_control *own = state().control;
    uint64_t epoch = shmemi_fetch_add_relaxed(&own->round_epoch, 1) + 1;
#pragma unroll 1
    for (int round = 0; round < shmemi_round_count(state().n_pes); round++) {
        int from = shmemi_round_source(state().my_pe, state().n_pes, round);
        signal_round(call, shmemi_round_target(state().my_pe, state().n_pes, round), round, epoch);
        await_arrival(call,
                      is_mapped(from) ? &own->round_arrivals[round]
                                      : &state().mailbox->doorbells.rounds[round],
                      epoch, from);
    }
}

template <class Scope> SHMEMI_FAST void barrier(const char *call, bool complete)
{
    Scope::sync();
    if (state().flat)
        flat_barrier(call, complete, Scope::rank(), Scope::size());
    else if (Scope::rank() == 0)
        round_barrier(call, complete);
    Scope::sync();
}

template <class Scope> SHMEMI_FAST void barrier_all(const char *call)
{
    barrier<Scope>(call, true);
}

template <class Scope> SHMEMI_FAST void sync_all(const char *call)
{
    barrier<Scope>(call, false);
}

} // namespace shmemi

#endif
