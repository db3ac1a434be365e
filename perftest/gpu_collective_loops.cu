// Collectives in kernels. They are slow to compile, above all NVSHMEM's, so nothing else is here.
#include "collective.h"
#include "gpu.cuh"

// NVSHMEM's collectives take too many registers for a block of 1,024 threads without these. The
// second keeps the compiler from spilling to make room for two blocks.
#ifdef BENCH_NVSHMEM
#define BOUNDS __launch_bounds__(1024, 1)
#define SCATTER_SUM(...) IN_SCOPE(float_sum_reducescatter, __VA_ARGS__)
#else
#define BOUNDS
#define SCATTER_SUM(...) IN_SCOPE(float_sum_reduce_scatter, __VA_ARGS__)
#define shmem_float_sum_reduce_scatter shmemx_float_sum_reduce_scatter
#endif

namespace gpu
{

template <origin From, collective_kind Kind>
__global__ void BOUNDS collective_loop(float *dest, const float *source, size_t count,
                                       unsigned iterations)
{
    for (unsigned i = 0; i < iterations; i++) {
        if (Kind == TEAM_SYNC)
            IN_SCOPE(team_sync, SHMEM_TEAM_WORLD);
        if (Kind == BROADCAST)
            IN_SCOPE(float_broadcast, SHMEM_TEAM_WORLD, dest, source, count, BENCH_ROOT);
        if (Kind == FIXED_COLLECT)
            IN_SCOPE(float_fcollect, SHMEM_TEAM_WORLD, dest, source, count);
        if (Kind == ALL_TO_ALL)
            IN_SCOPE(float_alltoall, SHMEM_TEAM_WORLD, dest, source, count);
        if (Kind == REDUCE_SCATTER)
            SCATTER_SUM(SHMEM_TEAM_WORLD, dest, source, count);
    }
}

template <origin From, number_type Type>
__global__ void BOUNDS sum_loop(float *dest, const float *source, size_t count, unsigned iterations)
{
#define SUM_IF(name, T)                \
    if constexpr (Type == TYPE_##name) \
        IN_SCOPE(name##_sum_reduce, SHMEM_TEAM_WORLD, (T *)dest, (const T *)source, count);
    for (unsigned i = 0; i < iterations; i++) {
        BENCH_SUMMED_TYPES(SUM_IF)
    }
}

template <origin From> auto sum_loop_of(number_type type)
{
#define LOOP_IF(name, T)     \
    if (type == TYPE_##name) \
        return sum_loop<From, TYPE_##name>;
    if constexpr (From == FROM_BLOCK) {
        BENCH_SUMMED_TYPES(LOOP_IF)
    }
    LOOP_IF(float, )
    LOOP_IF(bfloat16, )
    bench_fail("a thread or warp is measured on float and bfloat16 only");
}

template <origin From> auto loop_of(const collective *work)
{
    collective_kind kind = work->kind;
    return kind == TEAM_SYNC        ? collective_loop<From, TEAM_SYNC>
           : kind == BROADCAST      ? collective_loop<From, BROADCAST>
           : kind == FIXED_COLLECT  ? collective_loop<From, FIXED_COLLECT>
           : kind == ALL_TO_ALL     ? collective_loop<From, ALL_TO_ALL>
           : kind == REDUCE_SCATTER ? collective_loop<From, REDUCE_SCATTER>
                                    : sum_loop_of<From>(work->type);
}

double kernel_collectives(const collective *work, size_t iterations)
{
    auto kernel = work->from == FROM_THREAD ? loop_of<FROM_THREAD>(work)
                  : work->from == FROM_WARP ? loop_of<FROM_WARP>(work)
                                            : loop_of<FROM_BLOCK>(work);
    return time_kernel(kernel, 1, one_scope(work->chosen, work->from), work->dest, work->source,
                       work->count, iterations);
}

} // namespace gpu
