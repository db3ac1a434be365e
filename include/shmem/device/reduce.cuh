// Reductions and scans in a user's kernel; collectives.h gives the contract.
#ifndef SHMEMI_REDUCE_CUH
#define SHMEMI_REDUCE_CUH

#include "reduce_checks.cuh"
#include "reduce_steps.cuh"
#include "rounds.cuh"

namespace shmemi
{

// A checked call. `nbytes` is the size of dest.
struct Reduction {
    const char *call;
    const shmemi_team_desc *desc;
    char *dest;
    const char *source;
    size_t nbytes;
    shmemi_reduce_mode mode;
    uint32_t digest;
};

template <class Scope, class Reducer>
SHMEMI_LARGE bool reduce_by_packets(Reduction given, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_by_packets<Scope, Reducer>);
    Blocks blocks =
        blocks_of(shmemi_kind_of(given.mode), given.dest, given.source, given.nbytes, 0);
    return run_round<Scope>(
        given.call, given.desc, given.digest, blocks, true, [&](const Round &round, Words words) {
            return combine_round<4>(round, reducer, given.mode, as_global(blocks.dest),
                                    blocks.nbytes, words, Scope::rank(), Scope::size(),
                                    until_peer_goes_on);
        });
}

// Each PE reduces one slice for all. More ranks or more narrow items at once would take too many of
// the caller's registers.
template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_flat(Reduction given, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_flat<Scope, Reducer>);
    const unsigned item = sizeof(typename Reducer::Item), unit = 16 % item ? item : 16;
    const shmemi_team_desc *desc = given.desc;
    between_syncs<Scope>(given.call, desc, given.digest, [&] {
        const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
        bool scattered = given.mode == SHMEMI_SCATTERED;
        shmemi_range slice = scattered
                                 ? shmemi_range{team.rank * given.nbytes, given.nbytes}
                                 : shmemi_slice(given.nbytes, unit, team.rank, team.members.size);
        const char *source = given.source + slice.first;
        char *dest = given.dest + (scattered ? 0 : slice.first);
        fold_bytes<8, 4>(
            fold_for(team, given.mode, 0), reducer,
            [=](int rank) { return source + distance_to(desc, rank); },
            [=](int rank) { return dest + distance_to(desc, rank); }, slice.count,
            ((uintptr_t)source | (uintptr_t)dest) % 16 == 0, Scope::rank(), Scope::size());
    });
}

SHMEMI_RARE void plan_reduction(OnStack<const Reduction> given_at, size_t nelems, unsigned item,
                                bool commutative, OnStack<shmemi_reduce_args> args_at)
{
    SHMEMI_USE_ABI(plan_reduction);
    const Reduction &given = *given_at;
    *args_at = shmemi_reduce_args_for(given.desc, &given.desc->tuning, given.dest, given.source,
                                      nelems, item, given.mode, 0, commutative);
    (*args_at).digest = given.digest;
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_otherwise(OnStack<const Reduction> given_at, Reducer reducer,
                                   bool commutative)
{
    SHMEMI_KEEP_LIMIT(reduce_otherwise<Scope, Reducer>);
    const Reduction &given = *given_at;
    const unsigned item = sizeof(typename Reducer::Item);
    shmemi_reduce_args args;
    plan_reduction(given_at, given.nbytes / item, item, commutative, args);
    keep_in_memory(args);
    begin_call<Scope>(given.call, given.desc);
    reduce_by_steps<Scope>(given.call, args, reducer, {SHMEMI_USABLE, SHMEMI_USABLE}, 1, 1, 0);
    end_call<Scope>(args.desc);
}

template <class Scope, class Reducer>
SHMEMI_FAST int checked_reduction(const char *call, shmem_team_t handle, void *dest,
                                  const void *source, size_t nelems, const Reducer &reducer,
                                  shmemi_reduce_mode mode, bool commutative)
{
    typedef typename Reducer::Item Item;
    dest = pinned(dest), source = pinned(source), nelems = pinned_size<Scope>(nelems);
    const shmemi_team_desc *desc = desc_of(call, handle);
    if (!desc)
        return -1;
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return 0;
    }
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    size_t nbytes = checked_bytes(call, nelems, sizeof(Item));
    check_items<Item>(call, team, mode, dest, nbytes, source,
                      mode == SHMEMI_SCATTERED ? checked_bytes(call, nbytes, team.members.size)
                                               : nbytes);
    const Reduction given = {call,
                             desc,
                             (char *)dest,
                             (const char *)source,
                             nbytes,
                             mode,
                             digest_of(reducer, mode, dest, source, nelems)};
    if (shmemi_reduces_by_packets(desc, &desc->tuning, mode, nbytes, sizeof(Item)) &&
        reduce_by_packets<Scope>(given, reducer))
        return 0;
    if (desc->flat &&
        shmemi_choose(&desc->tuning, shmemi_kind_of(mode), nbytes) == SHMEMI_ALGO_FLAT &&
        shmemi_has_room(desc, team.members.size, sizeof(Item))) {
        reduce_flat<Scope>(given, reducer);
    } else {
        const Reduction kept = given;
        reduce_otherwise<Scope>(kept, reducer, commutative);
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
