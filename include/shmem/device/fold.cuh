// Combining one buffer of each rank's, in rank order.
#ifndef SHMEMI_FOLD_CUH
#define SHMEMI_FOLD_CUH

#include "reducers.cuh"
#include "team.cuh"

namespace shmemi
{

template <class T, int Count> struct alignas(Count > 1 ? Count * sizeof(T) : alignof(T)) Vector {
    T items[Count];
};

// A vector on its way from memory. Narrow items stay in their words until they are used. They would
// otherwise be unpacked, and so awaited, where they are loaded, and take a register each.
template <class T, int Count, bool IsNarrow = (sizeof(T) < 4 && Count * sizeof(T) % 4 == 0)>
struct Packed : Vector<T, Count> {
    __device__ __forceinline__ const Vector<T, Count> &unpacked() const { return *this; }
};

template <class T, int Count> struct Packed<T, Count, true> : Vector<int, Count * sizeof(T) / 4> {
    __device__ __forceinline__ Vector<T, Count> unpacked() const
    {
        Packed words = *this;
        Vector<T, Count> narrow;
#pragma unroll
        for (int &word : words.items)
            word = pinned(word);
        memcpy((void *)&narrow, &words, sizeof narrow);
        return narrow;
    }
};

// Which ranks there are, and which of them get the result. In a scan each gets its own.
struct Fold {
    int ranks, first_receiver, receivers;
    shmemi_reduce_mode mode;
};

SHMEMI_FAST Fold fold_for(const shmemi_level &level, shmemi_reduce_mode mode, int root)
{
    bool for_one = mode == SHMEMI_SCATTERED || mode == SHMEMI_TO_ROOT;
    return {level.members.size,
            !for_one                 ? 0
            : mode == SHMEMI_TO_ROOT ? root
                                     : level.rank,
            for_one ? 1 : level.members.size, mode};
}

// In these, source_of(rank) and dest_of(rank) give the buffers. One thread reads an element
// everywhere and then writes it, so they may be the same.

// The loads of `Depth` ranks are in flight together, so they cost one round trip.
template <int Depth, bool HasBounds, class Reducer, class Sources, int Count>
SHMEMI_FAST void accumulate_ranks(const Fold &fold, const Reducer &reducer, Sources source_of,
                                  size_t at, typename Reducer::Accumulator (&sums)[Count])
{
    typedef Packed<typename Reducer::Item, Count> Items;
#pragma unroll 1
    for (int first = 0; first < fold.ranks; first += Depth) {
        Items loaded[Depth];
#pragma unroll
        for (int k = 1; k < Depth && !HasBounds; k++)
            loaded[k] = {};
#pragma unroll
        for (int k = 0; k < Depth; k++)
            if (k == 0 || first + k < fold.ranks)
                loaded[k] = *(const Items *)as_global(source_of(first + k) + at);
        if (Depth > 1)
            set_apart();
#pragma unroll
        for (int k = 0; k < Depth; k++) {
            if (k > 0 && first + k >= fold.ranks)
                break;
            accumulate(reducer, sums, loaded[k].unpacked().items, k == 0 && first == 0);
        }
    }
}

template <int Count, int Depth, bool HasBounds, class Reducer, class Sources, class Dests>
SHMEMI_FAST void fold_vector(const Fold &fold, const Reducer &reducer, Sources source_of,
                             Dests dest_of, size_t at)
{
    typedef Vector<typename Reducer::Item, Count> Items;
    typename Reducer::Accumulator sums[Count] = {};
    accumulate_ranks<Depth, HasBounds>(fold, reducer, source_of, at, sums);
    Items result;
    conclude(reducer, result.items, sums);
#pragma unroll 2
    for (int rank = fold.first_receiver; rank < fold.first_receiver + fold.receivers; rank++)
        *(Items *)as_global(dest_of(rank) + at) = result;
}

template <int Count, class Reducer, class Sources, class Dests>
SHMEMI_FAST void scan_vector(const Fold &fold, const Reducer &reducer, Sources source_of,
                             Dests dest_of, size_t at)
{
    typedef Vector<typename Reducer::Item, Count> Items;
    typename Reducer::Accumulator sums[Count] = {};
    Items next = *(const Items *)as_global(source_of(0) + at), before = {};
#pragma unroll 1
    for (int rank = 0; rank < fold.ranks; rank++) {
        Items current = next, result;
        if (rank + 1 < fold.ranks)
            next = *(const Items *)as_global(source_of(rank + 1) + at);
        accumulate(reducer, sums, current.items, rank == 0);
#pragma unroll
        for (int i = 0; i < Count; i++)
            result.items[i] = reducer.narrow(sums[i]);
        *(Items *)as_global(dest_of(rank) + at) = fold.mode == SHMEMI_EXSCAN ? before : result;
        before = result;
    }
}

// Only a user's kernel, which has no launch bounds, needs the first values that calls.cuh asks for.
template <int Count, int Depth, bool HasBounds = true, class Reducer, class Sources, class Dests>
SHMEMI_FAST void fold_range(const Fold &fold, const Reducer &reducer, Sources source_of,
                            Dests dest_of, size_t first, size_t end, unsigned rank, unsigned size)
{
    const unsigned width = Count * sizeof(typename Reducer::Item);
#pragma unroll 1
    for (size_t at = first + (size_t)rank * width; at < end; at += (size_t)size * width) {
        if (fold.mode >= SHMEMI_INSCAN)
            scan_vector<Count>(fold, reducer, source_of, dest_of, at);
        else
            fold_vector<Count, width <= 16 ? Depth : 1, HasBounds>(fold, reducer, source_of,
                                                                   dest_of, at);
    }
}

// By vectors of up to `MostItems` if all buffers are aligned to 16 bytes.
template <int MostItems, int Depth, class Reducer, class Sources, class Dests>
SHMEMI_FAST void fold_bytes(const Fold &fold, const Reducer &reducer, Sources source_of,
                            Dests dest_of, size_t nbytes, bool is_aligned, unsigned rank,
                            unsigned size)
{
    const size_t item = sizeof(typename Reducer::Item);
    const int count = 16 % item != 0 ? 1 : 16 / item < MostItems ? 16 / item : MostItems;
    size_t whole = count > 1 && is_aligned ? nbytes / (count * item) * (count * item) : 0;
    if (count > 1)
        fold_range<count, Depth, false>(fold, reducer, source_of, dest_of, 0, whole, rank, size);
    fold_range<1, Depth, false>(fold, reducer, source_of, dest_of, whole, nbytes, rank, size);
}

} // namespace shmemi

#endif
