// Collectives in a user's kernel that move equal blocks; collectives.h gives the contract. Small
// ones are a round of packets. Others move their bytes between two syncs, mostly by gets.
#ifndef SHMEMI_EXCHANGE_CUH
#define SHMEMI_EXCHANGE_CUH

#include "rounds.cuh"
#include "steps.cuh"
#include "strided.cuh"
#include "swap.cuh"

namespace shmemi
{

// A get of exchange.h, from symmetric buffers.
template <class Scope, bool Strided>
SHMEMI_FAST void run_get(const char *call, const shmemi_team_desc *desc,
                         const shmemi_exchange_args &args, const shmemi_pull &get, Part part)
{
    const shmemi_copy &block = args.block;
    int pe = shmemi_member(&desc->levels[SHMEMI_WHOLE_TEAM].members, get.rank);
    char *dest = block.dest + get.dest_at;
    const char *source = (get.from_dest ? block.dest : block.source) + get.source_at;
    if (!Strided) {
        get_part<Scope>(call, dest, source, get.nbytes, pe, part);
        return;
    }
    shmemi_range rows = part_of(block.rows, 1, part);
    ibget<Scope>(call, dest + rows.first * block.dest_pitch,
                 source + rows.first * block.source_pitch, block.dest_pitch, block.source_pitch,
                 block.width, rows.count, 1, pe);
}

SHMEMI_RARE void find_direct_get(const shmemi_team_desc *desc,
                                 OnStack<const shmemi_exchange_args> args, int index,
                                 OnStack<shmemi_pull> get)
{
    SHMEMI_USE_ABI(find_direct_get);
    *get = shmemi_get_of(desc, &*args, SHMEMI_DIRECTLY, index);
}

template <class Scope, bool Strided>
SHMEMI_FAST void get_blocks(const ExchangeCall &given, const shmemi_exchange_args &args)
{
    int index = 0;
    shmemi_pull get;
    keep_in_memory(index);
#pragma unroll 1
    for (; index < (args.dest_step ? given.desc->levels[SHMEMI_WHOLE_TEAM].members.size : 1);
         index++) {
        find_direct_get(given.desc, args, index, get);
        run_get<Scope, Strided>(given.call, given.desc, args, get, {0, 1});
    }
    if (!given.desc->flat)
        quiet_together<Scope>(given.call);
}

template <class Scope>
SHMEMI_RARE void get_plain_blocks(OnStack<const ExchangeCall> given,
                                  OnStack<const shmemi_exchange_args> args)
{
    SHMEMI_USE_ABI(get_plain_blocks<Scope>);
    get_blocks<Scope, false>(*given, *args);
}

SHMEMI_RARE void check_blocks_apart(OnStack<const ExchangeCall> given_at,
                                    shmemi_collective_kind kind, int root)
{
    SHMEMI_USE_ABI(check_blocks_apart);
    const ExchangeCall &given = *given_at;
    if (shmemi_blocks_overlap(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind, root, given.dest,
                              given.source, given.nelems * given.element))
        fault(given.call, SHMEMI_FAULT_OVERLAP, (uintptr_t)given.dest);
}

SHMEMI_RARE void check_blocks(OnStack<const ExchangeCall> given_at, shmemi_collective_kind kind,
                              int root)
{
    SHMEMI_USE_ABI(check_blocks);
    const ExchangeCall &given = *given_at;
    int size = given.desc->levels[SHMEMI_WHOLE_TEAM].members.size;
    if ((unsigned)root >= (unsigned)size)
        fault(given.call, SHMEMI_FAULT_TEAM_PE, root, size);
    size_t all = checked_bytes(given.call, given.nelems,
                               given.element * (kind == SHMEMI_BROADCAST ? 1 : size));
    check_buffers(given.call, given.dest, all, given.source,
                  kind == SHMEMI_ALLTOALL ? all : given.nelems * given.element);
}

SHMEMI_RARE void plan_blocks(OnStack<const ExchangeCall> given_at, shmemi_collective_kind kind,
                             int root, OnStack<shmemi_exchange_args> args_at)
{
    SHMEMI_USE_ABI(plan_blocks);
    const ExchangeCall &given = *given_at;
    size_t nbytes = given.nelems * given.element;
    *args_at =
        shmemi_exchange_args_for(&given.desc->levels[SHMEMI_WHOLE_TEAM], kind,
                                 {given.dest, given.source, nbytes, 1, nbytes, nbytes}, root);
}

// Any size, on any path. One scope is too slow for a relay to gain.
template <class Scope>
SHMEMI_FAST void exchange_by_syncs(const ExchangeCall &given, shmemi_collective_kind kind, int root,
                                   uint32_t digest, shmemi_exchange_args &args)
{
    keep_in_memory(digest);
    plan_blocks(given, kind, root, args);
    begin_call<Scope>(given.call, given.desc);
    sync_team<Scope>(given.call, given.desc, digest);
    if (args.form == SHMEMI_BY_SWAPPING)
        swap_blocks<Scope>(given.call, given.desc, args);
    else
        get_plain_blocks<Scope>(given, args);
    sync_team<Scope>(given.call, given.desc, digest);
    end_call<Scope>(given.desc);
}

template <class Scope>
SHMEMI_LARGE void exchange_slowly(OnStack<const ExchangeCall> given_at, shmemi_collective_kind kind,
                                  int root, uint32_t digest)
{
    SHMEMI_KEEP_LIMIT(exchange_slowly<Scope>);
    shmemi_exchange_args args;
    exchange_by_syncs<Scope>(*given_at, kind, root, digest, args);
}

// In a mapped team, for a few aligned vectors a thread. They are dealt out over all senders at
// once, so the call pays one round trip for several of them.
template <class Scope>
SHMEMI_FAST void get_vectors(const shmemi_team_desc *desc, const Blocks &blocks)
{
    const int depth = 2;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const Words vectors(0, blocks.nbytes / 16);
    const unsigned size = Scope::size(), total = (blocks.dest_step ? team.members.size : 1)
                                                 << vectors.shift;
    const char *source = blocks.source + team.rank * blocks.source_step;
    auto is_wanted = [&](unsigned index) {
        return (index < total) & (vectors.within(index) < vectors.count);
    };
    auto dest_at = [&](unsigned index) {
        return (index >> vectors.shift) * blocks.dest_step + 16 * vectors.within(index);
    };
#pragma unroll 1
    for (unsigned first = Scope::rank(); first < total; first += depth * size) {
        uint4 loaded[depth];
#pragma unroll
        for (unsigned k = 0, index = first; k < depth; k++, index += size)
            if (is_wanted(index))
                loaded[k] = *(const uint4 *)as_global(
                    source + 16 * vectors.within(index) +
                    distance_to(desc, blocks.dest_step ? index >> vectors.shift : blocks.root));
        // A root's bytes that are in their place stay untouched, since peers are reading them.
        bool is_in_place =
            (blocks.dest == source) & (blocks.dest_step == 0) & (team.rank == blocks.root);
#pragma unroll
        for (unsigned k = 0, index = first; k < depth; k++, index += size)
            if (is_wanted(index) & !is_in_place)
                *(uint4 *)as_global(blocks.dest + dest_at(index)) = loaded[k];
    }
}

// An fcollect's block is read once, and a store does not wait.
template <class Scope>
SHMEMI_FAST void put_vectors(const shmemi_team_desc *desc, const Blocks &blocks)
{
    const int depth = 2;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const unsigned stride = 16 * Scope::size();
    char *own = blocks.dest + team.rank * blocks.nbytes;
#pragma unroll 1
    for (unsigned at = 16 * Scope::rank(); at < blocks.nbytes; at += depth * stride) {
        uint4 loaded[depth];
#pragma unroll
        for (int k = 0; k < depth; k++)
            if (at + k * stride < blocks.nbytes)
                loaded[k] = *(const uint4 *)as_global(blocks.source + (at + k * stride));
#pragma unroll 2
        for (int rank = 0; rank < team.members.size; rank++) {
            char *there = own + distance_to(desc, rank) + at;
#pragma unroll
            for (int k = 0; k < depth; k++)
                if (at + k * stride < blocks.nbytes)
                    *(uint4 *)as_global(there + k * stride) = loaded[k];
        }
    }
}

// Returns whether the call is done.
template <class Scope, shmemi_collective_kind Kind>
SHMEMI_LARGE bool exchange_quickly(OnStack<const KeptCall> given_at)
{
    SHMEMI_KEEP_LIMIT(exchange_quickly<Scope, Kind>);
    const unsigned most_bytes_per_thread = 256;
    const KeptCall &given = *given_at;
    // Its packets would overwrite what the syncs' way still needs.
    bool swaps = Kind == SHMEMI_ALLTOALL && given.dest == given.source;
    if (shmemi_chooses_packets(&given.desc->tuning, Kind, given.nbytes) &&
        run_round<Scope>(given_at, Kind, !swaps, [&](const Round &round, unsigned &done) {
            return receive_round<1>(round, given.blocks(Kind), given.words(), Scope::rank(),
                                    Scope::size(), done);
        }))
        return true;
    // All must choose puts or none, whatever their scopes. They gain with the number of peers.
    unsigned ranks = given.desc->levels[SHMEMI_WHOLE_TEAM].members.size;
    bool puts = Kind == SHMEMI_FCOLLECT && given.nbytes <= 256 * ranks * ranks;
    bool gets =
        given.nbytes <= most_bytes_per_thread * Scope::size() &&
        (Kind != SHMEMI_FCOLLECT ||
         given.source != given.dest + given.desc->levels[SHMEMI_WHOLE_TEAM].rank * given.nbytes);
    if (!given.desc->flat | swaps | (low_bits(given.dest, given.source, given.nbytes) % 16 != 0) |
        !(puts | gets))
        return false;
    between_syncs<Scope>(given.call, given.desc, given.digest, [&] {
        const KeptCall kept = given;
        puts ? put_vectors<Scope>(kept.desc, kept.blocks(Kind))
             : get_vectors<Scope>(kept.desc, kept.blocks(Kind));
    });
    return true;
}

// All slow paths of a call share `given`, and `args` if the caller has them, to spare the stack.
template <class Scope, shmemi_collective_kind Kind>
SHMEMI_FAST int move_blocks(const char *call, shmem_team_t handle, void *dest, const void *source,
                            size_t nelems, size_t element, int root, ExchangeCall &given,
                            shmemi_exchange_args *args = nullptr)
{
    dest = pinned(dest), source = pinned(source), nelems = pinned_size<Scope>(nelems);
    const shmemi_team_desc *desc = desc_of(call, handle);
    if (!desc)
        return -1;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    size_t nbytes = nelems * element,
           all = Kind == SHMEMI_BROADCAST ? nbytes : nbytes * team.members.size;
    size_t source_bytes = Kind == SHMEMI_ALLTOALL ? all : nbytes;
    bool is_short = nelems < 1 << 20;
    if (__builtin_expect(!(is_short & ((unsigned)root < (unsigned)team.members.size) &
                           in_heap(dest, all) & in_heap(source, source_bytes)) |
                             shmemi_overlap(dest, all, source, source_bytes),
                         false)) {
        given = {call, desc, (char *)dest, (const char *)source, nelems, element};
        check_blocks(given, Kind, root);
        check_blocks_apart(given, Kind, root);
    }
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return 0;
    }
    bool own_blocks = Kind == SHMEMI_FCOLLECT && source == (char *)dest + team.rank * nbytes;
    uint32_t digest = digest_of(exchange_call + Kind + (element << 8) + (root << 16), nbytes,
                                (own_blocks ? 1 : location_of(source)) + (location_of(dest) << 28));
    KeptCall kept = {call, desc, (char *)dest, (const char *)source, nbytes, root, digest};
    keep_in_memory(kept);
    if (is_short && exchange_quickly<Scope, Kind>(kept))
        return 0;
    if (Kind == SHMEMI_BROADCAST &&
        shmemi_choose(&kept.desc->tuning, Kind, kept.nbytes) == SHMEMI_ALGO_TREE) {
        begin_call<Scope>(call, kept.desc);
        broadcast_by_tree<Scope>(call, kept.desc, kept.dest, kept.source, kept.nbytes, kept.root, 0,
                                 kept.digest);
        end_call<Scope>(kept.desc);
        return 0;
    }
    given = {call, kept.desc, kept.dest, kept.source, kept.nbytes, 1};
    if (args)
        exchange_by_syncs<Scope>(given, Kind, kept.root, kept.digest, *args);
    else
        exchange_slowly<Scope>(given, Kind, kept.root, kept.digest);
    return 0;
}

template <class Scope>
SHMEMI_FAST int broadcast(const char *call, shmem_team_t team, void *dest, const void *source,
                          size_t nelems, size_t element, int root)
{
    ExchangeCall given;
    return move_blocks<Scope, SHMEMI_BROADCAST>(call, team, dest, source, nelems, element, root,
                                                given);
}

template <class Scope>
SHMEMI_FAST int fcollect(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    ExchangeCall given;
    return move_blocks<Scope, SHMEMI_FCOLLECT>(call, team, dest, source, nelems, element, 0, given);
}

template <class Scope>
SHMEMI_FAST int alltoall(const char *call, shmem_team_t team, void *dest, const void *source,
                         size_t nelems, size_t element)
{
    ExchangeCall given;
    return move_blocks<Scope, SHMEMI_ALLTOALL>(call, team, dest, source, nelems, element, 0, given);
}

} // namespace shmemi

#endif
