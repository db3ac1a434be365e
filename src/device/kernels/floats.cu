// The kernels that reduce floating-point numbers.
#include "device/kernels/reducing.cuh"

namespace shmemi
{

// A Work of flat.cuh for a domain's scattered sums, which stay accumulators until all domains' are
// combined.
template <class T> struct Widening {
    static const bool reduces = true, has_epilogue = false;
    AnyOperation<T> reducer;

    template <int Count>
    __device__ __forceinline__ void fold(const shmemi_level &level, const Moves &moves,
                                         size_t first, size_t end, Crew crew) const
    {
        typedef Vector<typename AnyOperation<T>::Accumulator, Count> Sums;
        auto source_of = [&](int rank) { return moves.sources[rank]; };
#pragma unroll 1
        for (size_t index = first + crew.rank; index < end; index += crew.size) {
            Sums sums = {};
            accumulate_ranks<8, true>(fold_for(level, SHMEMI_SCATTERED, 0), reducer, source_of,
                                      index * Count * sizeof(T), sums.items);
            as_global((Sums *)moves.dests[level.rank])[index] = sums;
        }
    }
    __device__ __forceinline__ void run(const shmemi_flat_call &call, const shmemi_round &,
                                        const Moves &moves, bool, Crew crew) const
    {
        const int width = SHMEMI_VECTOR / sizeof(typename AnyOperation<T>::Accumulator);
        const size_t count = moves.nbytes[0] / sizeof(T);
        fold<width>(team_in(call), moves, 0, count / width, crew);
        fold<1>(team_in(call), moves, count / width * width, count, crew);
    }
};

template <class T> void list_widening(const void **symbols, int dtype)
{
    static_assert(sizeof(Widening<T>) == sizeof(shmemi_operation));
    symbols[SHMEMI_KERNEL_OF(SHMEMI_WIDENING(dtype), SHMEMI_BY_GRID)] =
        (const void *)grid_kernel<Widening<T>>;
}

} // namespace shmemi

void shmemi_list_float_kernels(const void **symbols)
{
    using namespace shmemi;
    list_reduction<float>(symbols, SHMEMI_DTYPE_float);
    list_reduction<double>(symbols, SHMEMI_DTYPE_double);
    list_reduction<Half>(symbols, SHMEMI_DTYPE_half);
    list_reduction<Bfloat16>(symbols, SHMEMI_DTYPE_bfloat16);
    list_reduction<Complex<float>>(symbols, SHMEMI_DTYPE_complexf);
    list_reduction<Complex<double>>(symbols, SHMEMI_DTYPE_complexd);
    list_widening<Half>(symbols, SHMEMI_DTYPE_half);
    list_widening<Bfloat16>(symbols, SHMEMI_DTYPE_bfloat16);
}
