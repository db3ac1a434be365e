// What collectives over a team are made of: its checks, its flags and its sync.
#ifndef SHMEMI_TEAM_CUH
#define SHMEMI_TEAM_CUH

#include "../detail/overlap.h"
#include "barrier.cuh"
#include "query.cuh"
#include "signal.cuh"

namespace shmemi
{

// On older GPUs the same collective takes more registers.
#if __CUDA_ARCH__ >= 900
const bool spares_registers = false;
#else
const bool spares_registers = true;
#endif

// A collective's arguments in a user's kernel. Slow paths take a copy in local memory.
struct Call {
    const char *name;
    const shmemi_team_desc *desc;
    char *dest;
    const char *source;
    size_t nelems; // of a block
    unsigned element;
    int root;

    __device__ __forceinline__ size_t nbytes() const { return nelems * element; }
    __device__ __forceinline__ const shmemi_level &team() const
    {
        return desc->levels[SHMEMI_WHOLE_TEAM];
    }
};

// How far that mapped PE's heap lies from ours.
SHMEMI_FAST ptrdiff_t distance_to(int pe)
{
    return strides(in_run(pe) ? pe - state().my_pe : state().peer_distances[pe]);
}

// The same for a mapped rank of a team that is not too large.
SHMEMI_FAST ptrdiff_t distance_to(const shmemi_team_desc *desc, int rank)
{
    return (uint64_t)(uint32_t)desc->distances[rank] * SHMEMI_STRIDE_UNIT;
}

// For a team's own counters. Its calls on a PE follow each other, so these are plain accesses,
// which the multiprocessor's cache can serve.
SHMEMI_FAST uint64_t &counter_at(uint64_t *word)
{
    return *as_global(word);
}

SHMEMI_FAST int neighbour(const shmemi_level &level, int distance)
{
    return shmemi_member(&level.members, shmemi_rank_at(level.rank, level.members.size, distance));
}

SHMEMI_FAST void check_buffer(const char *call, const void *buffer, size_t nbytes)
{
    if (!in_heap(buffer, nbytes) && nbytes && !holds(SHMEMI_DEVICE_HEAP, buffer, nbytes)) {
        checked_segment(call, buffer, nbytes);
        fault(call, SHMEMI_FAULT_COLLECTIVE_HEAP, (uintptr_t)buffer);
    }
}

SHMEMI_RARE void check_buffers(const char *call, const void *dest, size_t dest_bytes,
                               const void *source, size_t source_bytes, unsigned alignment = 1)
{
    SHMEMI_USE_ABI(check_buffers);
    check_alignment(call, (uintptr_t)dest & (alignment - 1) ? dest : source, alignment);
    check_buffer(call, dest, dest_bytes);
    check_buffer(call, source, source_bytes);
}

// One thread puts bytes of the device heap, if any, and a flag that releases what came before.
SHMEMI_RARE void post_with_flag(const char *call, void *dest, const void *source, size_t nbytes,
                                uint64_t *flag, uint64_t number, int pe)
{
    SHMEMI_USE_ABI(post_with_flag);
    shmemi_ring_request request = {
        offset_in(SHMEMI_DEVICE_HEAP, dest),
        nbytes,
        (void *)source,
        pe,
        SHMEMI_RING_PUT_SIGNAL,
        (uint8_t)(nbytes > SHMEMI_RING_BOUNCE ? SHMEMI_RING_ON_GPU : SHMEMI_RING_IN_SLOT),
        SHMEMI_DEVICE_HEAP,
        false,
        0,
        {{offset_in(SHMEMI_DEVICE_HEAP, flag), number, SHMEMI_DEVICE_HEAP, SHMEMI_ATOMIC_SWAP}}};
    post(call, request, Contiguous(), true);
}

SHMEMI_FAST void notify(const char *call, uint64_t *flag, uint64_t number, int pe)
{
    if (is_mapped(pe))
        shmemi_store_release((uint64_t *)((char *)flag + distance_to(pe)), number);
    else
        post_with_flag(call, flag, flag, 0, flag, number, pe);
}

// The same, after a few words of the caller's.
template <class Words>
SHMEMI_FAST void notify_with(const char *call, Words *dest, const Words &words, uint64_t *flag,
                             uint64_t number, int pe)
{
    if (is_mapped(pe)) {
        *(Words *)((char *)dest + distance_to(pe)) = words;
        shmemi_store_release((uint64_t *)((char *)flag + distance_to(pe)), number);
    } else {
        post_with_flag(call, dest, &words, sizeof words, flag, number, pe);
    }
}

// An address in the device heap, as all PEs see it.
SHMEMI_FAST uint64_t location_of(const void *address)
{
    return offset_in(SHMEMI_DEVICE_HEAP, address);
}

// What tells calls apart, whatever their scope. A reduction's is its operator and type.
enum Collective : unsigned {
    team_meeting = 1u << 31,
    alltoallv_call,
    exchange_call // plus its kind
};

SHMEMI_FAST uint32_t digest_of(unsigned what, uint64_t size, uint64_t detail)
{
    return shmemi_mix(shmemi_mix(shmemi_mix(0, what), detail), size) >> 32;
}

SHMEMI_FAST uint32_t in_sequence(uint32_t digest, uint32_t empty_calls)
{
    return digest + empty_calls * 0x9e3779b9;
}

// For the upper bits of a flag's value.
SHMEMI_FAST uint64_t in_sequence(const shmemi_team_desc *desc, uint32_t digest)
{
    return (uint64_t)in_sequence(digest, counter_at(&desc->head->empty_calls)) << 32;
}

template <class Scope> SHMEMI_FAST void begin_call(const char *call, const shmemi_team_desc *desc)
{
    Scope::sync();
    if (Scope::rank() != 0)
        return;
    occupy(&desc->head->caller);
    require_one(call, callers_in(&desc->head->caller));
}

// After the call's last sync. Any of these threads may make the next call alone.
template <class Scope> SHMEMI_FAST void end_call(const shmemi_team_desc *desc)
{
    if (Scope::rank() == 0)
        vacate(&desc->head->caller);
    Scope::sync();
}

template <class Scope> SHMEMI_FAST void count_empty_call(const shmemi_team_desc *desc)
{
    Scope::sync();
    if (Scope::rank() == 0)
        counter_at(&desc->head->empty_calls)++;
    Scope::sync();
}

// For a shmemi_ready_value. A peer that has gone on to the next has seen that all agree.
SHMEMI_FAST bool agrees(uint64_t seen, uint64_t value)
{
    return (seen == value) | (seen > (value | ((1u << SHMEMI_DIGEST_BITS) - 1)));
}

SHMEMI_FAST int pe_of(const shmemi_team_desc *desc, int rank)
{
    return shmemi_member(&desc->levels[SHMEMI_WHOLE_TEAM].members, rank);
}

// Whether a mapped sender has gone on to a sync that we have not begun. Its packets or its offer
// would have come before.
SHMEMI_FAST bool is_in_next_sync(const shmemi_team_desc *desc, int sender)
{
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const uint64_t *arrival =
        &desc->head->arrivals[shmemi_rank_at(team.rank, team.members.size, -sender)];
    return shmemi_load_acquire(arrival) >> SHMEMI_DIGEST_BITS >
           shmemi_load_relaxed(&desc->head->syncs);
}

SHMEMI_RARE void spin_for_agreement(const char *call, const uint64_t *flag, uint64_t value, int pe)
{
    SHMEMI_USE_ABI(spin_for_agreement);
    keep_in_memory(call, value, pe);
    uint64_t seen;
    for (Spin spin; !agrees(seen = shmemi_load_acquire(flag), value);) {
        if ((seen ^ value) >> SHMEMI_DIGEST_BITS == 0 && !current_job_status())
            fault(call, SHMEMI_FAULT_DISAGREEMENT, pe);
        if (is_due(spin) && gives_up(call, SHMEMI_AWAITING_ARRIVAL, pe))
            return;
    }
}

SHMEMI_FAST void await_agreement(const char *call, const uint64_t *flag, uint64_t value, int pe)
{
    if (!comes_quickly([&] { return agrees(shmemi_load_acquire(flag), value); }))
        spin_for_agreement(call, flag, value, pe);
}

SHMEMI_RARE void disseminate(const char *call, const shmemi_team_desc *desc, uint64_t *arrivals,
                             uint64_t epoch)
{
    SHMEMI_USE_ABI(disseminate);
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    keep_in_memory(call, arrivals, epoch);
#pragma unroll 1
    for (int round = 0; 1u << round < team.members.size; round++) {
        notify(call, &arrivals[round], epoch, neighbour(team, 1 << round));
        await_agreement(call, &arrivals[round], epoch, neighbour(team, -(1 << round)));
    }
}

// The rest of the wait below, from a step whose flag is late.
SHMEMI_RARE void spin_for_arrivals(const char *call, const shmemi_team_desc *desc, uint64_t epoch,
                                   int step, unsigned stride)
{
    SHMEMI_USE_ABI(spin_for_arrivals);
    keep_in_memory(call, desc, epoch, step, stride);
#pragma unroll 1
    for (; step < shmemi_size_of(desc); step += stride)
        spin_for_agreement(call, &desc->head->arrivals[step], epoch,
                           neighbour(desc->levels[SHMEMI_WHOLE_TEAM], -step));
}

// Three ways to wait for the flags of all steps from 1. Each returns the step from which to go on
// waiting, which is beyond the last if all have come.

template <class Scope>
SHMEMI_FAST int await_apart(const uint64_t *arrivals, int ranks, uint64_t epoch)
{
    int step = Scope::rank() + 1;
#pragma unroll 1
    while (step < ranks &&
           comes_quickly([&] { return agrees(shmemi_load_acquire(arrivals + step), epoch); }))
        step += Scope::size();
    return step;
}

// A lane that spun alone would stay apart from the others even after a sync of the warp, and a copy
// would then take several times as long.
SHMEMI_FAST int await_as_warp(const uint64_t *arrivals, int ranks, uint64_t epoch)
{
    int step = 1;
#pragma unroll 1
    while (step < ranks && comes_quickly([&] {
               const uint64_t *flag = arrivals + ::min(step + (int)Warp::rank(), ranks - 1);
               return __all_sync(~0u, agrees(shmemi_load_acquire(flag), epoch));
           }))
        step += Warp::size();
    return step;
}

SHMEMI_FAST int await_in_batches(const uint64_t *arrivals, int ranks, uint64_t epoch)
{
    const int depth = 4;
    int step = 1;
#pragma unroll 1
    while (step < ranks && comes_quickly([&] {
               uint64_t seen[depth];
               bool all = true;
#pragma unroll
               for (int k = 0; k < depth; k++)
                   seen[k] = shmemi_load_relaxed(arrivals + ::min(step + k, ranks - 1));
#pragma unroll
               for (int k = 0; k < depth; k++)
                   all &= agrees(seen[k], epoch);
               return all;
           }))
        step += depth;
    fence_acquire();
    return step;
}

// Every PE tells every other, with a thread for each peer. Release and acquire: each then sees what
// the others' scopes did before. Only a `Lean` one stays within 32 registers.
template <class Scope, bool Lean = false>
SHMEMI_FAST void sync_flat(const char *call, const shmemi_team_desc *desc, uint64_t epoch)
{
    const bool is_apart = Lean || spares_registers || Scope::has_many_warps;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    if (is_apart && Scope::rank() + 1 >= team.members.size)
        return;
    fence_release();
#pragma unroll 1
    for (int step = Scope::rank() + 1; step < team.members.size; step += Scope::size())
        shmemi_store_relaxed(
            (uint64_t *)((char *)&desc->head->arrivals[step] +
                         distance_to(desc, shmemi_rank_at(team.rank, team.members.size, step))),
            epoch);
    const int ranks = team.members.size;
    const uint64_t *arrivals = desc->head->arrivals;
    int late = is_apart         ? await_apart<Scope>(arrivals, ranks, epoch)
               : Scope::is_lone ? await_in_batches(arrivals, ranks, epoch)
                                : await_as_warp(arrivals, ranks, epoch);
    if (__builtin_expect(late < ranks, false))
        spin_for_arrivals(call, desc, epoch, late, is_apart ? Scope::size() : 1);
}

template <class Scope>
SHMEMI_RARE void sync_team(const char *call, const shmemi_team_desc *desc, uint32_t digest)
{
    SHMEMI_USE_ABI(sync_team<Scope>);
    Scope::sync();
    uint64_t epoch =
        shmemi_ready_value(counter_at(&desc->head->syncs) + 1, in_sequence(desc, digest));
    keep_in_memory(call, epoch);
    if (desc->flat)
        sync_flat<Scope, true>(call, desc, epoch);
    else if (Scope::rank() == 0)
        disseminate(call, desc, desc->head->arrivals, epoch);
    Scope::sync();
    if (Scope::rank() == 0)
        counter_at(&desc->head->syncs) = epoch >> SHMEMI_DIGEST_BITS;
    Scope::sync(); // any of these threads may make the next call alone
}

// A call of a mapped team whose `work` reaches into the peers' buffers, between two syncs. It has
// few steps that wait for each other, since such a call can be as short as two trips.
template <class Scope, class Work>
SHMEMI_FAST void between_syncs(const char *call, const shmemi_team_desc *desc, uint32_t digest,
                               Work work)
{
    Scope::sync();
    uint64_t epoch =
        shmemi_ready_value(counter_at(&desc->head->syncs) + 1, in_sequence(desc, digest));
    if (Scope::rank() == 0)
        occupy(&desc->head->caller);
    uint32_t callers = Scope::rank() == 0 ? callers_in(&desc->head->caller) : 0;
    sync_flat<Scope>(call, desc, epoch);
    require_one(call, callers);
    Scope::sync();
    work();
    Scope::sync();
    epoch += 1 << SHMEMI_DIGEST_BITS;
    desc = pinned(desc);
    sync_flat<Scope>(call, desc, epoch);
    if (Scope::rank() == 0)
        counter_at(&desc->head->syncs) = epoch >> SHMEMI_DIGEST_BITS;
    end_call<Scope>(desc);
}

template <class Scope> SHMEMI_FAST void quiet_together(const char *call)
{
    Scope::sync();
    if (Scope::rank() == 0)
        quiet<Thread>(call);
}

template <class Scope>
SHMEMI_RARE void meet_team(const char *call, const shmemi_team_desc *desc, bool complete)
{
    SHMEMI_USE_ABI(meet_team<Scope>);
    keep_in_memory(call, desc);
    begin_call<Scope>(call, desc);
    if (complete)
        quiet_together<Scope>(call);
    sync_team<Scope>(call, desc, team_meeting);
    end_call<Scope>(desc);
}

// For the world, these are the calls of barrier.cuh under other names.
template <class Scope> SHMEMI_FAST int meet(const char *call, shmem_team_t handle, bool complete)
{
    if (handle == SHMEM_TEAM_WORLD) {
        barrier<Scope>(call, complete);
        return 0;
    }
    const shmemi_team_desc *desc = desc_of(call, handle);
    if (!desc)
        return -1;
    meet_team<Scope>(call, desc, complete);
    return 0;
}

template <class Scope> SHMEMI_FAST int team_sync(const char *call, shmem_team_t handle)
{
    return meet<Scope>(call, handle, false);
}

template <class Scope> SHMEMI_FAST int team_barrier(const char *call, shmem_team_t handle)
{
    return meet<Scope>(call, handle, true);
}

} // namespace shmemi

#endif
