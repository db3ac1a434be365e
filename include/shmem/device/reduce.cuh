// Reductions and scans in a user's kernel; collectives.h gives the contract.
#ifndef SHMEMI_REDUCE_CUH
#define SHMEMI_REDUCE_CUH

#include "reduce_checks.cuh"
#include "reduce_steps.cuh"
#include "rounds.cuh"

namespace shmemi
{

template <class Scope, class Reducer>
SHMEMI_LARGE bool reduce_by_packets(OnStack<const KeptCall> given_at, shmemi_reduce_mode mode,
                                    Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_by_packets<Scope, Reducer>);
    const KeptCall &given = *given_at;
    return run_round<Scope>(
        given_at, shmemi_kind_of(mode), true, [&](const Round &round, unsigned &done) {
            return combine_round < sizeof(typename Reducer::Item) < 4
                       ? 1
                       : 2 > (round, reducer, mode, as_global(given.dest), given.nbytes,
                              given.words(), Scope::rank(), Scope::size(), done);
        });
}

// Each PE reduces one slice for all. More ranks or more narrow items at once would take too many of
// the caller's registers.
template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_slice(OnStack<const KeptCall> given_at, shmemi_reduce_mode mode,
                               Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_slice<Scope, Reducer>);
    const unsigned item = sizeof(typename Reducer::Item), unit = 16 % item ? item : 16;
    const KeptCall &given = *given_at;
    const shmemi_team_desc *desc = given.desc;
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    bool scattered = mode == SHMEMI_SCATTERED;
    shmemi_range slice = scattered ? shmemi_range{team.rank * given.nbytes, given.nbytes}
                                   : shmemi_slice(given.nbytes, unit, team.rank, team.members.size);
    const char *source = given.source + slice.first;
    char *dest = given.dest + (scattered ? 0 : slice.first);
    fold_bytes<4, 2>(
        fold_for(team, mode, 0), reducer,
        [=](int rank) { return source + distance_to(desc, rank); },
        [=](int rank) { return dest + distance_to(desc, rank); }, slice.count,
        ((uintptr_t)source | (uintptr_t)dest) % 16 == 0, Scope::rank(), Scope::size());
}

SHMEMI_RARE void plan_reduction(OnStack<const KeptCall> given_at, shmemi_reduce_mode mode,
                                size_t nelems, unsigned item, bool commutative,
                                OnStack<shmemi_reduce_args> args_at)
{
    SHMEMI_USE_ABI(plan_reduction);
    const KeptCall &given = *given_at;
    *args_at = shmemi_reduce_args_for(given.desc, &given.desc->tuning, given.dest, given.source,
                                      nelems, item, mode, 0, commutative);
    (*args_at).digest = given.digest;
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_otherwise(OnStack<const KeptCall> given_at, shmemi_reduce_mode mode,
                                   Reducer reducer, bool commutative)
{
    SHMEMI_KEEP_LIMIT(reduce_otherwise<Scope, Reducer>);
    const KeptCall &given = *given_at;
    const unsigned item = sizeof(typename Reducer::Item);
    shmemi_reduce_args args;
    plan_reduction(given_at, mode, given.nbytes / item, item, commutative, args);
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
    KeptCall given = {call,
                      desc,
                      (char *)dest,
                      (const char *)source,
                      nbytes,
                      0,
                      digest_of(reducer, mode, dest, source, nelems)};
    bool by_packets = shmemi_reduces_by_packets(desc, &desc->tuning, mode, nbytes, sizeof(Item));
    keep_in_memory(given);
    if (by_packets && reduce_by_packets<Scope>(given, mode, reducer))
        return 0;
    if (given.desc->flat &&
        shmemi_choose(&given.desc->tuning, shmemi_kind_of(mode), given.nbytes) ==
            SHMEMI_ALGO_FLAT &&
        shmemi_has_room(given.desc, given.desc->levels[SHMEMI_WHOLE_TEAM].members.size,
                        sizeof(Item)))
        between_syncs<Scope>(call, given.desc, given.digest,
                             [&] { reduce_slice<Scope>(given, mode, reducer); });
    else
        reduce_otherwise<Scope>(given, mode, reducer, commutative);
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
