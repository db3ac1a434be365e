/* More collectives, from every origin, with the contract of collectives.h.
 *
 *     int shmemx_team_barrier(shmem_team_t team);        a quiet, then shmem_team_sync
 *     int shmemx_TYPENAME_OP_reduce_scatter(shmem_team_t team, TYPE *dest, const TYPE *source,
 *                                           size_t nelems);
 *     shmemx_half_sum_reduce, shmemx_bfloat16_broadcast, and every other typed collective
 *
 * A reduce-scatter's source has nelems for each rank, and rank i gets the reduced block i. Its dest
 * may be the rank's own block of the source. half and bfloat16 are accumulated in float, and
 * rounded once.
 *
 * From the host and on a stream there are also:
 *
 *     int shmemx_TYPENAME_OP_reduce_root(shmem_team_t team, TYPE *dest, const TYPE *source,
 *                                        size_t nelems, int PE_root);      only the root has a dest
 *     int shmemx_TYPENAME_avg_reduce(shmem_team_t team, TYPE *dest, const TYPE *source,
 *                                    size_t nelems);
 *     int shmemx_TYPENAME_scaled_sum_reduce(shmem_team_t team, TYPE *dest, const TYPE *source,
 *                                           size_t nelems, double scale);
 *
 * The last two are for half, bfloat16, float and double, and have a _scatter and a _root form too.
 * They divide the sum by the team's size, or multiply it by the scale, before it is rounded.
 */
#ifndef SHMEMX_REDUCTIONS_H
#define SHMEMX_REDUCTIONS_H

#include "launch.h"
#include "typed.h"

#if defined(SHMEMI_DEVICE_API) && !defined(__CUDACC_RTC__)
#include "../device/reduce_kernels.cuh"
#endif

SHMEMI_MORE_COLLECTIVE_ROWS(SHMEMI_EXTENSION)
SHMEMI_MORE_STREAMED_REDUCTIONS(SHMEMI_HOST_EXTENSION)
SHMEMI_MORE_LONG_DOUBLE_ROWS(SHMEMI_HOST_EXTENSION)

/* A user's own element type, of at most 2,048 bytes, and an associative operator on it. */
typedef struct {
    size_t element_size;
    /* left[i] = left[i] OP right[i], in host memory that is aligned for any type. */
    void (*combine)(void *left, const void *right, size_t count, void *context);
    void *context;
    int commutative; /* if 0, lower ranks are always on the left */
} shmemx_reduction_t;

/* An allreduce from the host. The buffers may be any memory, and need not be symmetric. */
SHMEMI_DECLARE(int shmemx_reduce(shmem_team_t team, void *dest, const void *source, size_t nelems,
                                 const shmemx_reduction_t *reduction))

#ifdef SHMEMI_DEVICE_API
/* The same on the GPU, for a trivially copyable, default-constructible T and a functor
 * with a __device__ T operator()(const T &left, const T &right) const. */
template <class T, class Op>
static __device__ __forceinline__ int shmemx_reduce_with(shmem_team_t team, T *dest,
                                                         const T *source, size_t nelems, Op op,
                                                         bool commutative)
{
    return shmemi::reduce_with<shmemi::Thread>("shmemx_reduce_with", team, dest, source, nelems, op,
                                               commutative);
}

template <class T, class Op>
static __device__ __forceinline__ int shmemx_reduce_with_warp(shmem_team_t team, T *dest,
                                                              const T *source, size_t nelems, Op op,
                                                              bool commutative)
{
    return shmemi::reduce_with<shmemi::Warp>("shmemx_reduce_with_warp", team, dest, source, nelems,
                                             op, commutative);
}

template <class T, class Op>
static __device__ __forceinline__ int shmemx_reduce_with_block(shmem_team_t team, T *dest,
                                                               const T *source, size_t nelems,
                                                               Op op, bool commutative)
{
    return shmemi::reduce_with<shmemi::Block>("shmemx_reduce_with_block", team, dest, source,
                                              nelems, op, commutative);
}

#ifndef __CUDACC_RTC__
template <class T, class Op>
static int shmemx_reduce_with_on_stream(shmem_team_t team, T *dest, const T *source, size_t nelems,
                                        Op op, bool commutative, cudaStream_t stream)
{
    typedef shmemi::UsersReducer<T, Op> Reducer;
    Reducer reducer = {op};
    typedef shmemi::Reducing<Reducer> Work;
    shmemi_reduce_kernels kernels = {
        shmemi_function_of((const void *)shmemi::packets_kernel<Work>),
        shmemi_function_of((const void *)shmemi::lanes_kernel<Work>),
        nullptr,
        shmemi_function_of((const void *)shmemi::grid_kernel<Work>),
        shmemi_function_of((const void *)shmemi::steps_kernel<Reducer>),
        &reducer,
        sizeof(T),
        sizeof(T),
        true};
    return shmemi_reduce_with_on_stream(team, dest, source, nelems, &kernels, commutative, stream);
}
#endif
#endif

#endif
