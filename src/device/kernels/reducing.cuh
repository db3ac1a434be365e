// The library's own reducers. One kernel serves all operators on a type, signed or not.
#ifndef SHMEMI_KERNELS_REDUCING_CUH
#define SHMEMI_KERNELS_REDUCING_CUH

#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/args.h"
#include "device/kernels/kernels.h"

#include <shmem/device/reduce_kernels.cuh>
#include <type_traits>

namespace shmemi
{

template <class T> struct AnyOperation : Accumulation<T> {
    typedef typename Accumulation<T>::Accumulator Accumulator;
    static const bool takes_any_bits = true;
    shmemi_operation operation;

    __device__ __forceinline__ Accumulator operator()(Accumulator left, Accumulator right) const
    {
        if constexpr (std::is_integral_v<T>) {
            // With their top bits flipped, signed numbers compare like unsigned ones.
            bool orders = operation.op == SHMEMI_MIN || operation.op == SHMEMI_MAX;
            T flip = orders && operation.dtype < 0 ? (T)1 << (8 * sizeof(T) - 1) : 0;
            return compute<T>(operation.op, left ^ flip, right ^ flip) ^ flip;
        } else {
            return compute(operation.op, left, right);
        }
    }
};

template <class T> SHMEMI_FAST bool is_usual(const AnyOperation<T> &reducer)
{
    return reducer.operation.op == SHMEMI_SUM;
}

template <class T> SHMEMI_FAST AnyOperation<T> as_usual(const AnyOperation<T> &reducer)
{
    AnyOperation<T> summing = reducer;
    summing.operation.op = SHMEMI_SUM;
    return summing;
}

// A sum spares each element the choice of operator.
template <int Count, class T>
SHMEMI_FAST void accumulate(const AnyOperation<T> &reducer,
                            typename AnyOperation<T>::Accumulator (&sums)[Count], const T *items,
                            bool is_first, int = Count)
{
    auto each = [&](auto combine) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            sums[i] = combine(sums[i], reducer.widen(items[i]));
    };
    if (is_first)
        each([](auto, auto item) { return item; });
    else if (reducer.operation.op == SHMEMI_SUM)
        each([](auto sum, auto item) { return compute(SHMEMI_SUM, sum, item); });
    else
        each(reducer);
}

template <int Count, class T>
SHMEMI_FAST void conclude(const AnyOperation<T> &reducer, T *items,
                          const typename AnyOperation<T>::Accumulator (&sums)[Count])
{
    typedef typename AnyOperation<T>::Accumulator Accumulator;
    auto each = [&](auto scaled) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            items[i] = reducer.narrow(scaled(sums[i]));
    };
    if constexpr (std::is_floating_point_v<Accumulator>) {
        if (reducer.operation.scaling == SHMEMI_TIMES)
            return each(
                [&](Accumulator sum) { return sum * (Accumulator)reducer.operation.scale; });
        if (reducer.operation.scaling == SHMEMI_OVER)
            return each(
                [&](Accumulator sum) { return sum / (Accumulator)reducer.operation.scale; });
    }
    each([](Accumulator sum) { return sum; });
}

template <class T> void list_reduction(const void **symbols, int dtype)
{
    typedef Reducing<AnyOperation<T>> Work;
    static_assert(sizeof(Work) == sizeof(shmemi_operation));
    symbols += SHMEMI_KERNEL_OF(SHMEMI_REDUCING(dtype), 0);
    symbols[SHMEMI_BY_PACKETS] = (const void *)packets_kernel<Work>;
    symbols[SHMEMI_BY_LANES] = (const void *)lanes_kernel<Work>;
    symbols[SHMEMI_BY_GRID] = (const void *)grid_kernel<Work>;
    symbols[SHMEMI_BY_STEPS] = (const void *)steps_kernel<AnyOperation<T>>;
}

} // namespace shmemi

#endif
