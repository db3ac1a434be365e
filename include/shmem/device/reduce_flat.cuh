// The flat reduction of a mapped team: each PE reduces one slice for all.
#ifndef SHMEMI_REDUCE_FLAT_CUH
#define SHMEMI_REDUCE_FLAT_CUH

#include "reducers.cuh"
#include "team.cuh"

namespace shmemi
{

template <class T, int Count> struct alignas(Count > 1 ? Count * sizeof(T) : alignof(T)) Vector {
    T items[Count];
};

template <int Count, class Reducer>
SHMEMI_FAST void store_accumulators(char *dest, const Reducer &reducer,
                                    const typename Reducer::Accumulator *accumulators)
{
    Vector<typename Reducer::Item, Count> vector;
#pragma unroll
    for (int i = 0; i < Count; i++)
        vector.items[i] = reducer.narrow(accumulators[i]);
    *(decltype(vector) *)as_global(dest) = vector;
}

// `count` vectors, at these places on every PE. One thread reads an element everywhere and then
// writes it, so the buffers may be the same.
template <int Count, class Reducer>
SHMEMI_FAST void reduce_vectors(const shmemi_members &members, shmemi_reduce_mode mode,
                                const Reducer reducer, char *dest, const char *source, size_t count,
                                unsigned rank, unsigned size)
{
    typedef Vector<typename Reducer::Item, Count> Items;
    auto distance = [&](int of_rank) { return distance_to(shmemi_member(&members, of_rank)); };
#pragma unroll 1
    for (size_t at = rank * sizeof(Items); at < count * sizeof(Items); at += size * sizeof(Items)) {
        typename Reducer::Accumulator accumulators[Count] = {};
        Items next = *(const Items *)as_global(source + at + distance(0));
#pragma unroll 1
        for (int r = 0; r < members.size; r++) {
            Items current = next;
            if (r + 1 < members.size)
                next = *(const Items *)as_global(source + at + distance(r + 1));
            if (mode == SHMEMI_EXSCAN)
                store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
#pragma unroll
            for (int i = 0; i < Count; i++)
                accumulators[i] = r == 0
                                      ? reducer.widen(current.items[i])
                                      : reducer(accumulators[i], reducer.widen(current.items[i]));
            if (mode == SHMEMI_INSCAN)
                store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
        }
        if (mode == SHMEMI_SCATTERED)
            store_accumulators<Count>(dest + at, reducer, accumulators);
#pragma unroll 1
        for (int r = 0; mode == SHMEMI_TO_ALL && r < members.size; r++)
            store_accumulators<Count>(dest + at + distance(r), reducer, accumulators);
    }
}

// This PE's share of a mapped team's reduction, between two syncs.
template <int MostItems, class Reducer>
SHMEMI_FAST void reduce_flat_inline(const shmemi_reduce_args &args, const Reducer &reducer,
                                    unsigned rank, unsigned size)
{
    const size_t item = sizeof(typename Reducer::Item);
    const int per_vector = 16 % item != 0 ? 1 : 16 / item < MostItems ? 16 / item : MostItems;
    const shmemi_members &members = args.desc->levels[SHMEMI_WHOLE_TEAM].members;
    shmemi_range slice = shmemi_own_slice(&args);
    const char *source = args.source + slice.first * item;
    char *dest = args.dest + (slice.first - args.kept.first) * item;
    size_t done = 0;
    if (per_vector > 1 && ((uintptr_t)source | (uintptr_t)dest) % 16 == 0) {
        reduce_vectors<per_vector>(members, args.mode, reducer, dest, source,
                                   slice.count / per_vector, rank, size);
        done = slice.count / per_vector * per_vector;
    }
    reduce_vectors<1>(members, args.mode, reducer, dest + done * item, source + done * item,
                      slice.count - done, rank, size);
}

template <class Scope, class Reducer>
SHMEMI_LARGE void reduce_flat(const shmemi_reduce_args &args, Reducer reducer)
{
    SHMEMI_KEEP_LIMIT(reduce_flat<Scope, Reducer>);
    // More of the narrow ones at once would take too many of the caller's registers.
    reduce_flat_inline<4>(args, reducer, Scope::rank(), Scope::size());
}

} // namespace shmemi

#endif
