// Collectives in a user's kernel that move equal blocks; collectives.h gives the contract. Small
// ones are a round of packets. Others move their bytes between two syncs, mostly by gets.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "blocks.cuh"
#include "kernel_round.cuh"
#include "steps.cuh"
#include "swap.cuh"

namespace shmemi
{

// Whether it is an fcollect in place.
template <shmemi_collective_kind Kind> SHMEMI_FAST bool is_own_block(const Call &given)
{
    return Kind == SHMEMI_FCOLLECT &&
           given.source == given.dest + given.team().rank * given.nbytes();
}

// Apart from the other checks, since all would take too many registers.
SHMEMI_RARE void check_blocks_apart(OnStack<const Call> given_at, shmemi_collective_kind kind)
{
    SHMEMI_USE_ABI(check_blocks_apart);
    const Call &given = *given_at;
    if (shmemi_blocks_overlap(&given.team(), kind, given.root, given.dest, given.source,
                              given.nbytes()))
        fault(given.name, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

SHMEMI_RARE void check_blocks(OnStack<const Call> given_at, shmemi_collective_kind kind)
{
    SHMEMI_USE_ABI(check_blocks);
    const Call &given = *given_at;
    int size = given.team().members.size;
    if ((unsigned)given.root >= (unsigned)size)
        fault(given.name, SHMEMI_FAULT_TEAM_PE, given.root, size);
    size_t all = checked_bytes(given.name, given.nelems,
                               (size_t)given.element * (kind == SHMEMI_BROADCAST ? 1 : size));
    check_buffers(given.name, given.dest, all, given.source,
                  kind == SHMEMI_ALLTOALL ? all : given.nbytes());
}

// In a team that is not mapped, where the table says flat. One scope is too slow for a relay to
// gain.
template <class Scope, shmemi_collective_kind Kind> SHMEMI_FAST void get_blocks(const Call &given)
{
#pragma unroll 1
    for (int step = 0; step < (Kind == SHMEMI_BROADCAST ? 1 : given.team().members.size); step++) {
        const shmemi_level &team = given.team();
        const size_t nbytes = given.nbytes();
        int peer = Kind == SHMEMI_BROADCAST ? given.root
                                            : shmemi_rank_at(team.rank, team.members.size, step);
        char *dest = given.dest + (Kind == SHMEMI_BROADCAST ? 0 : peer * nbytes);
        const char *source = Kind == SHMEMI_ALLTOALL     ? given.source + team.rank * nbytes
                             : is_own_block<Kind>(given) ? dest
                                                         : given.source;
        get_part<Scope>(given.name, dest, source, nbytes, shmemi_member(&team.members, peer),
                        {0, 1});
    }
    quiet_together<Scope>(given.name);
}

template <class Scope, shmemi_collective_kind Kind>
SHMEMI_LARGE void exchange_by_syncs(OnStack<const Call> given_at, uint32_t digest)
{
    SHMEMI_KEEP_LIMIT(exchange_by_syncs<Scope, Kind>);
    const Call &given = *given_at;
    sync_team<Scope>(given.name, given.desc, digest);
    if (Kind == SHMEMI_ALLTOALL && given.dest == given.source)
        swap_blocks<Scope>(given_at);
    else
        get_blocks<Scope, Kind>(given);
    sync_team<Scope>(given.name, given.desc, digest);
}

template <class Scope> SHMEMI_RARE void broadcast_far(OnStack<const Call> given_at, uint32_t digest)
{
    SHMEMI_USE_ABI(broadcast_far<Scope>);
    const Call &given = *given_at;
    broadcast_by_tree<Scope>(given.name, given.desc, given.dest, given.source, given.nbytes(),
                             given.root, 0, digest);
}

// An alltoall of a few aligned vectors a thread. They are dealt out over all senders at once, so
// the call pays one round trip for several of them.
template <class Scope>
SHMEMI_FAST void get_vectors(const shmemi_team_desc *desc, const Blocks &blocks)
{
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const Words vectors(0, blocks.nbytes / 16);
    const unsigned size = Scope::size(), total = team.members.size << vectors.shift;
    const char *source = blocks.source + team.rank * blocks.nbytes;
    auto is_wanted = [&](unsigned index) {
        return (index < total) & (vectors.within(index) < vectors.count);
    };
#pragma unroll 1
    for (unsigned first = Scope::rank(); first < total; first += kernel_depth * size) {
        uint4 loaded[kernel_depth] = {};
#pragma unroll
        for (unsigned k = 0, index = first; k < kernel_depth; k++, index += size)
            if (is_wanted(index))
                loaded[k] = *(const uint4 *)as_global(source + 16 * vectors.within(index) +
                                                      distance_to(desc, index >> vectors.shift));
#pragma unroll
        for (unsigned k = 0, index = first; k < kernel_depth; k++, index += size)
            if (is_wanted(index))
                *(uint4 *)as_global(blocks.dest + ((index >> vectors.shift) * blocks.nbytes +
                                                   16 * vectors.within(index))) = loaded[k];
    }
}

// In a mapped team, between syncs. An fcollect puts, so its block comes from the multiprocessor's
// cache for all peers but the first.
template <class Scope, shmemi_collective_kind Kind> SHMEMI_FAST void copy_blocks(const Call &given)
{
    if (Kind == SHMEMI_ALLTOALL &&
        (given.nbytes() <= 16 * kernel_depth * Scope::size()) &
            (low_bits(given.dest, given.source, given.nbytes()) % 16 == 0))
        return get_vectors<Scope>(given.desc, pinned_blocks(given, Kind));
#pragma unroll 1
    for (int step = 0; step < (Kind == SHMEMI_BROADCAST ? 1 : given.team().members.size); step++) {
        const size_t nbytes = pinned(given.nelems) * given.element;
        const int me = given.team().rank;
        int peer = Kind == SHMEMI_BROADCAST ? given.root
                                            : shmemi_rank_at(me, given.team().members.size, step);
        ptrdiff_t distance = distance_to(given.desc, peer);
        char *dest = given.dest + (Kind == SHMEMI_FCOLLECT   ? me * nbytes + distance
                                   : Kind == SHMEMI_ALLTOALL ? peer * nbytes
                                                             : 0);
        const char *source = given.source + (Kind == SHMEMI_FCOLLECT   ? 0
                                             : Kind == SHMEMI_ALLTOALL ? me * nbytes + distance
                                                                       : distance);
        if (dest != source)
            copy<Scope, OwnSource>(as_global(dest), as_global(source), nbytes, Scope::rank(),
                                   Scope::size());
    }
}

template <class Scope, shmemi_collective_kind Kind>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t handle, void *dest, const void *source,
                            size_t nelems, unsigned element, int root)
{
    dest = pinned(dest), source = pinned(source), nelems = pinned(nelems);
    const shmemi_team_desc *desc = desc_for_collective(call, handle);
    if (!desc)
        return -1;
    const Call given = {call, desc, (char *)dest, (const char *)source, nelems, element, root};
    Call kept; // all slow paths share it, to spare the stack
    const shmemi_level &team = given.team();
    size_t nbytes = given.nbytes(),
           all = Kind == SHMEMI_BROADCAST ? nbytes : nbytes * team.members.size;
    size_t source_bytes = Kind == SHMEMI_ALLTOALL ? all : nbytes;
    uint32_t digest = pinned((int)digest_of(
        exchange_call + Kind + (element << 8) + (root << 16), nbytes,
        (is_own_block<Kind>(given) ? 1 : location_of(source)) + (location_of(dest) << 28)));
    if (__builtin_expect(!((nelems < 1 << 20) & ((unsigned)root < (unsigned)team.members.size) &
                           in_heap(dest, all) & in_heap(source, source_bytes)) |
                             shmemi_overlap(dest, all, source, source_bytes),
                         false)) {
        kept = given;
        check_blocks(kept, Kind);
        check_blocks_apart(kept, Kind);
    }
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return 0;
    }
    // Its packets would overwrite what the syncs' way still needs.
    auto swaps = [&] { return Kind == SHMEMI_ALLTOALL && dest == source; };
    if (shmemi_chooses_packets(&desc->tuning, Kind, nbytes) &&
        run_round<Scope>(given, digest, Kind, !swaps(),
                         [](const Round &round, const Blocks &blocks, unsigned &index) {
                             return receive_round<kernel_depth>(round, blocks, words_of(blocks),
                                                                Scope::size(), index);
                         }))
        return 0;
    if (desc->flat && !swaps()) {
        between_syncs<Scope>(call, desc, digest, [&] { copy_blocks<Scope, Kind>(given); });
        return 0;
    }
    bool by_tree = Kind == SHMEMI_BROADCAST &&
                   shmemi_choose(&desc->tuning, Kind, given.nbytes()) == SHMEMI_ALGO_TREE;
    kept = given;
    begin_call<Scope>(call, desc);
    if (by_tree)
        broadcast_far<Scope>(kept, digest);
    else
        exchange_by_syncs<Scope, Kind>(kept, digest);
    end_call<Scope>(kept.desc);
    return 0;
}

template <class Scope>
SHMEMI_FAST int broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                          size_t nelems, unsigned element, int root)
{
    return move_blocks<Scope, SHMEMI_BROADCAST>(call, team, dest, source, nelems, element, root);
}

template <class Scope>
SHMEMI_FAST int fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, unsigned element)
{
    return move_blocks<Scope, SHMEMI_FCOLLECT>(call, team, dest, source, nelems, element, 0);
}

template <class Scope>
SHMEMI_FAST int alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, unsigned element)
{
    return move_blocks<Scope, SHMEMI_ALLTOALL>(call, team, dest, source, nelems, element, 0);
}

} // namespace shmemi

#endif
