// Reductions and scans; collectives.h gives the contract. Packets and flat take the ranks in
// order, so they serve every mode and operator.
#ifndef SHMEMI_REDUCE_CUH
#define SHMEMI_REDUCE_CUH

#include "reduce_flat.cuh"
#include "reduce_packets.cuh"
#include "reduce_steps.cuh"

namespace shmemi
{

template <class Scope, class Reducer>
SHMEMI_FAST void run_reduction(const char *call, shmemi_reduce_args &args, const Reducer &reducer,
                               int lane, int lanes)
{
    const shmemi_team_desc *desc = args.desc;
    shmemi_algorithm algorithm = args.algorithm;
    keep_in_memory(args);
    if (algorithm == SHMEMI_ALGO_PACKETS) {
        reduce_by_packets<Scope>(call, desc, args, reducer);
    } else if (algorithm == SHMEMI_ALGO_FLAT) {
        sync_team<Scope>(call, args.desc, args.digest);
        reduce_flat<Scope>(args, reducer);
        sync_team<Scope>(call, args.desc, args.digest);
    } else {
        reduce_by_steps<Scope>(call, args, reducer, lane, lanes);
    }
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_any(const char *call, const shmemi_team_desc *desc, void *dest,
                             const void *source, size_t nelems, Reducer reducer,
                             shmemi_reduce_mode mode, bool commutative)
{
    SHMEMI_KEEP_LIMIT(reduce_any<Scope, Reducer>);
    typedef typename Reducer::Item Item;
    if (nelems == 0) {
        count_empty_call<Scope>(desc);
        return;
    }
    size_t nbytes = checked_bytes(call, nelems, sizeof(Item));
    size_t source_bytes =
        mode == SHMEMI_SCATTERED
            ? checked_bytes(call, nbytes, desc->levels[SHMEMI_WHOLE_TEAM].members.size)
            : nbytes;
    check_items<Item>(call, desc->levels[SHMEMI_WHOLE_TEAM], mode, dest, nbytes, source,
                      source_bytes);
    shmemi_reduce_args args =
        shmemi_reduce_args_for(desc, dest, source, nelems, sizeof(Item), mode, commutative,
                               shmemi_fits_packets(desc, sizeof(Item)));
    args.digest = digest_of(reducer, mode, dest, source, nelems);
    begin_call<Scope>(call, desc, args.algorithm != SHMEMI_ALGO_PACKETS || !packets_check_callers);
    run_reduction<Scope>(call, args, reducer, 0, 1);
    end_call<Scope>(args.desc);
}

template <class Item>
SHMEMI_FAST bool is_one_packet(const shmemi_team_desc *desc, size_t nelems, shmemi_reduce_mode mode)
{
    return 8 % sizeof(Item) == 0 && mode == SHMEMI_TO_ALL &&
           (nelems - 1 < 8 / sizeof(Item)) & desc->flat & shmemi_chooses_packets(&desc->tuning, 8);
}

template <class Scope, class Reducer>
SHMEMI_FAST int checked_reduction(const char *call, shmem_team_t team, void *dest,
                                  const void *source, size_t nelems, const Reducer &reducer,
                                  shmemi_reduce_mode mode, bool commutative)
{
    dest = pinned(dest), source = pinned(source), nelems = pinned_size<Scope>(nelems);
    const shmemi_team_desc *desc = desc_of(call, team);
    if (!desc)
        return -1;
    if (!is_one_packet<typename Reducer::Item>(desc, nelems, mode)) {
        reduce_any<Scope>(call, desc, dest, source, nelems, reducer, mode, commutative);
        return 0;
    }
    Scope::sync();
    if (Scope::rank() == 0)
        reduce_word(call, desc, dest, source, nelems, reducer);
    Scope::sync();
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
