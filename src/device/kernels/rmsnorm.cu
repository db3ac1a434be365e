// The epilogue that adds a residual to a sum's rows, and applies RMSNorm.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/args.h"
#include "device/kernels/kernels.h"

#include <shmem/device/reduce_kernels.cuh>

namespace shmemi
{
namespace
{

// By every thread, and in a fixed order.
SHMEMI_FAST float sum_over_block(float value)
{
    const int warps = SHMEMI_LANE_THREADS / 32;
    __shared__ float4 of_warps[warps / 4];
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0)
        ((float *)of_warps)[threadIdx.x / 32] = value;
    __syncthreads();
    value = 0;
#pragma unroll
    for (float4 four : of_warps)
        value += (four.x + four.y) + (four.z + four.w);
    return value;
}

// Which thread has which element does not depend on the alignment, so neither do the result's bits.
template <class T> struct RmsNorm : Accumulation<T> {
    static const int count = 16 / sizeof(T), stride = count * SHMEMI_LANE_THREADS;
    typedef Vector<T, count> Items;
    shmemi_rmsnorm args;

    // Those from `at` on, and zeros beyond the row.
    template <bool IsAligned> __device__ __forceinline__ Items load(const T *row, size_t at) const
    {
        Items loaded = {};
        if (IsAligned && at < args.width)
            loaded = *(const Items *)(row + at);
#pragma unroll
        for (int i = 0; !IsAligned && i < count; i++)
            if (at + i < args.width)
                loaded.items[i] = row[at + i];
        return loaded;
    }
    template <bool IsAligned>
    __device__ __forceinline__ void store(T *row, size_t at, const Items &items) const
    {
        if (IsAligned && at < args.width)
            *(Items *)(row + at) = items;
#pragma unroll
        for (int i = 0; !IsAligned && i < count; i++)
            if (at + i < args.width)
                row[at + i] = items.items[i];
    }
    __device__ __forceinline__ Items add(const Items &sums, Items hidden, float &squares) const
    {
#pragma unroll
        for (int i = 0; i < count; i++) {
            hidden.items[i] =
                this->narrow(this->widen(sums.items[i]) + this->widen(hidden.items[i]));
            squares = fmaf(this->widen(hidden.items[i]), this->widen(hidden.items[i]), squares);
        }
        return hidden;
    }
    __device__ __forceinline__ Items normed(Items hidden, const Items &weights, float scale) const
    {
#pragma unroll
        for (int i = 0; i < count; i++)
            hidden.items[i] =
                this->narrow(this->widen(hidden.items[i]) * scale * this->widen(weights.items[i]));
        return hidden;
    }

    // A thread keeps its first vectors in registers, and reads later ones back from the residual.
    template <bool IsAligned, int Kept>
    __device__ __forceinline__ void run(const T *sums, T *residual, const T *weight, T *dest) const
    {
        const size_t first = threadIdx.x * count;
        Items hidden[Kept], weights[Kept], incoming[Kept];
        float squares = 0;
#pragma unroll
        for (int k = 0; k < Kept; k++) {
            hidden[k] = load<IsAligned>(residual, first + k * stride);
            incoming[k] = load<IsAligned>(sums, first + k * stride);
            weights[k] = load<IsAligned>(weight, first + k * stride);
        }
#pragma unroll
        for (int k = 0; k < Kept && k * stride < args.width; k++)
            store<IsAligned>(residual, first + k * stride,
                             hidden[k] = add(incoming[k], hidden[k], squares));
#pragma unroll 1
        for (size_t at = first + Kept * stride; at < args.width; at += stride)
            store<IsAligned>(
                residual, at,
                add(load<IsAligned>(sums, at), load<IsAligned>(residual, at), squares));
        float scale = rsqrtf(sum_over_block(squares) / args.width + args.epsilon);
#pragma unroll
        for (int k = 0; k < Kept && k * stride < args.width; k++)
            store<IsAligned>(dest, first + k * stride, normed(hidden[k], weights[k], scale));
#pragma unroll 1
        for (size_t at = first + Kept * stride; at < args.width; at += stride)
            store<IsAligned>(
                dest, at,
                normed(load<IsAligned>(residual, at), load<IsAligned>(weight, at), scale));
    }

    __device__ __forceinline__ void operator()(size_t row, const T *sums) const
    {
        T *residual = as_global((T *)args.residual + row * args.width);
        T *dest = as_global((T *)args.dest + row * args.width);
        const T *weight = as_global((const T *)args.weight);
        if ((low_bits(residual, dest, args.width * sizeof(T)) | low_bits(sums, weight, 0)) % 16 ==
            0)
            run<true, 2>(sums, residual, weight, dest);
        else
            run<false, 1>(sums, residual, weight, dest);
    }
};

template <class T> void list_rmsnorm(const void **symbols, int dtype)
{
    typedef SummingRows<T, RmsNorm<T>> Work;
    static_assert(sizeof(Work) == sizeof(shmemi_rmsnorm));
    symbols += SHMEMI_KERNEL_OF(SHMEMI_NORMING(dtype), 0);
    symbols[SHMEMI_BY_PACKETS] = (const void *)packets_kernel<Work>;
    symbols[SHMEMI_BY_LANES] = (const void *)lanes_kernel<Work>;
    symbols[SHMEMI_BY_ROWS] = (const void *)rows_kernel<Work>;
}

} // namespace
} // namespace shmemi

void shmemi_list_rmsnorm_kernels(const void **symbols)
{
    using namespace shmemi;
    list_rmsnorm<float>(symbols, SHMEMI_DTYPE_float);
    list_rmsnorm<Half>(symbols, SHMEMI_DTYPE_half);
    list_rmsnorm<Bfloat16>(symbols, SHMEMI_DTYPE_bfloat16);
}
