// Reductions and scans in a user's kernel; collectives.h gives the contract.
#ifndef SHMEMI_REDUCE_CUH
#define SHMEMI_REDUCE_CUH

#include "kernel_round.cuh"
#include "reduce_checks.cuh"
#include "reduce_steps.cuh"

namespace shmemi
{

template <class Item>
SHMEMI_FAST bool fits_one_packet(const shmemi_team_desc *desc, size_t nelems,
                                 shmemi_reduce_mode mode)
{
    return sizeof(Item) > 1 && 8 % sizeof(Item) == 0 && mode == SHMEMI_TO_ALL &&
           (nelems - 1 < 8 / sizeof(Item)) & desc->flat &
               shmemi_chooses_packets(&desc->tuning, SHMEMI_REDUCE, 8);
}

// One thread's round for such a call, a norm for example, in a third of the instructions.
template <class Reducer>
SHMEMI_FAST void reduce_word(const char *call, const shmemi_team_desc *desc, void *dest,
                             const void *source, unsigned nelems, const Reducer &reducer)
{
    typedef typename Reducer::Item Item;
    const int most = sizeof(Item) < 8 ? 8 / sizeof(Item) : 1;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    const unsigned nbytes = nelems * sizeof(Item);
    check_items<Item>(call, team, SHMEMI_TO_ALL, dest, nbytes, source, nbytes);
    const NextRound next(call, desc, digest_of(reducer, SHMEMI_TO_ALL, dest, source, nelems));
    Item items[most];
    const size_t filled = sizeof items < 8 ? sizeof items : 8; // any Item must compile
    uint64_t own = 0;
#pragma unroll
    for (int i = 0; i < most; i++)
        items[i] = as_global((const Item *)source)[i < nelems ? i : 0];
    memcpy(&own, (const void *)items, filled);
    occupy(&desc->head->caller);
    const uint32_t callers = callers_in(&desc->head->caller);
    const Round round = next.round();
    char *place = (char *)round.places(team.rank);
#pragma unroll 1
    for (int step = 1; step < team.members.size; step++)
        store_packet(
            (shmemi_packet *)as_global(
                place + distance_to(desc, shmemi_rank_at(team.rank, team.members.size, step))),
            own, round.flag);
    counter_at(&desc->head->packet_rounds) = next.counted + SHMEMI_PER_KERNEL;
    require_one(call, callers);
    keep_receiving(round, 0, 0, [&](unsigned &) -> const shmemi_packet * {
        typename Reducer::Accumulator sums[most] = {};
#pragma unroll 1
        for (int rank = 0; rank < team.members.size; rank++) {
            uint64_t data = own;
            if (rank != team.rank &&
                !receive_quickly(as_global(round.places(rank)), round.flag, data))
                return round.places(rank);
            memcpy((void *)items, &data, filled);
            accumulate(reducer, sums, items, rank == 0);
        }
        conclude(reducer, items, sums);
#pragma unroll
        for (int i = 0; i < most; i++)
            if (i == 0 || i < nelems)
                as_global((Item *)dest)[i] = items[i];
        return nullptr;
    });
    vacate(&desc->head->caller);
    wipe_if_due<Thread>(round);
}

template <class Scope, class Reducer>
SHMEMI_FAST bool reduce_by_packets(const Call &given, uint32_t digest, shmemi_reduce_mode mode,
                                   const Reducer &reducer)
{
    const unsigned item = sizeof(typename Reducer::Item);
    const int width = item == 1 || item > 8 ? 1 : kernel_depth / 2,
              depth = item == 1 ? 2 : kernel_depth;
    return run_round<Scope>(given, digest, shmemi_kind_of(mode), true,
                            [&](const Round &round, const Blocks &blocks, unsigned &index) {
                                return combine_round<depth, width>(
                                    round, reducer, mode, blocks.nbytes, words_of(blocks),
                                    Scope::size(), index,
                                    [&](unsigned at, unsigned left, uint64_t data) {
                                        write_word(as_global(blocks.dest + at), left, data);
                                    });
                            });
}

// Each PE reduces one slice for all. More ranks or more narrow items at once would take too many of
// the caller's registers, so a thread or a warp first brings a tile of each rank's into the cache.
template <class Scope, class Reducer>
SHMEMI_FAST void reduce_slice(const Call &given, shmemi_reduce_mode mode, const Reducer &reducer)
{
    const unsigned item = sizeof(typename Reducer::Item), unit = 16 % item ? item : 16;
    const int sectors = 8;
    const bool has_tiles = !Scope::has_many_warps && unit == 16;
    const shmemi_team_desc *desc = given.desc;
    const shmemi_level &team = given.team();
    const size_t nbytes = pinned(given.nelems) * item;
    bool scattered = mode == SHMEMI_SCATTERED;
    shmemi_range slice = scattered ? shmemi_range{team.rank * nbytes, nbytes}
                                   : shmemi_slice(nbytes, unit, team.rank, team.members.size);
    const char *source = given.source + slice.first;
    char *dest = given.dest + (scattered ? 0 : slice.first);
    const bool is_aligned = ((uintptr_t)source | (uintptr_t)dest) % 16 == 0;
#pragma unroll 1
    for (size_t left = slice.count, tile; left > 0; left -= tile, source += tile, dest += tile) {
        tile = has_tiles ? ::min(left, (size_t)32 * sectors * Scope::lanes) : left;
#pragma unroll 1
        for (int rank = 0;
             has_tiles & is_aligned & (tile > 32 * Scope::lanes) & (rank < team.members.size);
             rank++)
            cache_run<Scope::lanes, sectors>(
                (const uint4 *)as_global(source + distance_to(desc, rank)) + Scope::rank(),
                tile / 16 - Scope::rank());
        fold_bytes<4, Scope::has_many_warps ? kernel_depth : 2>(
            fold_for(team, mode, 0), reducer,
            [=](int rank) { return source + distance_to(desc, rank); },
            [=](int rank) { return dest + distance_to(desc, rank); }, tile, is_aligned,
            Scope::rank(), Scope::size());
    }
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_otherwise(const char *call, OnStack<const shmemi_reduce_args> args_at,
                                   Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_otherwise<Scope, Reducer>);
    const shmemi_reduce_args &args = *args_at;
    begin_call<Scope>(call, args.desc);
    reduce_by_steps<Scope>(call, args, reducer, {SHMEMI_USABLE, SHMEMI_USABLE}, 1, 1, 0);
    end_call<Scope>(args.desc);
}

template <class Scope, class Reducer>
SHMEMI_FAST int checked_reduction(const char *call, shmem_team_t handle, void *dest,
                                  const void *source, size_t nelems, const Reducer &reducer,
                                  shmemi_reduce_mode mode, bool commutative)
{
    typedef typename Reducer::Item Item;
    dest = pinned(dest), source = pinned(source), nelems = pinned_size<Scope>(nelems);
    const shmemi_team_desc *desc = desc_for_collective(call, handle);
    if (!desc)
        return -1;
    if (fits_one_packet<Item>(desc, nelems, mode)) {
        Scope::sync();
        if (Scope::rank() == 0)
            reduce_word(call, desc, dest, source, nelems, reducer);
        Scope::sync();
        return 0;
    }
    nelems = pinned(nelems);
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return 0;
    }
    const Call given = {call, desc, (char *)dest, (const char *)source, nelems, sizeof(Item), 0};
    const shmemi_level &team = given.team();
    size_t nbytes = checked_bytes(call, nelems, sizeof(Item));
    uint32_t digest = pinned((int)digest_of(reducer, mode, dest, source, nelems));
    check_items<Item>(call, team, mode, dest, nbytes, source,
                      mode == SHMEMI_SCATTERED ? checked_bytes(call, nbytes, team.members.size)
                                               : nbytes);
    if (shmemi_reduces_by_packets(desc, &desc->tuning, mode, nbytes, sizeof(Item)) &&
        reduce_by_packets<Scope>(given, digest, mode, reducer))
        return 0;
    if (desc->flat &&
        shmemi_choose(&desc->tuning, shmemi_kind_of(mode), given.nbytes()) == SHMEMI_ALGO_FLAT &&
        shmemi_has_room(desc, team.members.size, sizeof(Item))) {
        between_syncs<Scope>(call, desc, digest,
                             [&] { reduce_slice<Scope>(given, mode, reducer); });
    } else {
        shmemi_reduce_args args = shmemi_reduce_args_for(desc, &desc->tuning, dest, source, nelems,
                                                         sizeof(Item), mode, 0, commutative);
        args.digest = digest;
        keep_in_memory(args);
        reduce_otherwise<Scope>(call, args, reducer);
    }
    return 0;
}

template <class Scope, class T>
SHMEMI_FAST int reduce(const char *call, shmem_team_t team, T *dest, const T *source, size_t nelems,
                       int, shmemi_operator op, shmemi_reduce_mode mode)
{
    StandardReducer<T> reducer;
    reducer.op = op;
    return checked_reduction<Scope>(call, team, dest, source, nelems, reducer, mode, true);
}

template <class Scope, class T, class Op>
SHMEMI_FAST int reduce_with(const char *call, shmem_team_t team, T *dest, const T *source,
                            size_t nelems, Op op, bool commutative)
{
    return checked_reduction<Scope>(call, team, dest, source, nelems, UsersReducer<T, Op>{op},
                                    SHMEMI_TO_ALL, commutative);
}

} // namespace shmemi

#endif
