// The collectives of a thread, a warp and a block. Each type costs compile time, so there are few.
#include "trial.cuh"

template <class Scope> __device__ int shift(const Trial &trial)
{
    int result = SCOPED(shmem, team_sync, trial.team);
    Scope::put(trial.dest, trial.source, trial.count, trial.next_pe(), false);
    return result | SCOPED(shmemx, team_barrier, trial.team);
}

// A thread uses the generic name.
#define TYPED(N, T, name, ...)                                           \
    (std::is_same_v<Scope, ByThread>                                     \
         ? shmem_##name(team, (T *)dest, (const T *)source, __VA_ARGS__) \
         : SCOPED(shmem, N##_##name, team, (T *)dest, (const T *)source, __VA_ARGS__))

template <class Scope> __device__ int call(const Trial &trial)
{
    shmem_team_t team = trial.team;
    byte *dest = trial.dest, *source = trial.source;
    size_t count = trial.count;
    switch (trial.shape) {
    case SHIFT:
        return shift<Scope>(trial);
    case BROADCAST:
        return SCOPED(shmem, broadcastmem, team, dest, source, count, trial.root);
    case COLLECT:
        return TYPED(short, short, collect, trial.run_length(trial.rank, 0));
    case FCOLLECT:
        return TYPED(long, long, fcollect, count);
    case ALLTOALL:
        return SCOPED(shmem, alltoallmem, team, dest, source, count);
    case ALLTOALLS:
        return TYPED(int, int, alltoalls, DEST_STRIDE, SOURCE_STRIDE, count);
    case REDUCE:
        return TYPED(int, int, sum_reduce, count);
    default:
        if constexpr (std::is_same_v<Scope, ByThread>)
            return shmem_sum_exscan(team, (int *)dest, (int *)source, count);
        else if constexpr (std::is_same_v<Scope, ByWarp>)
            return shmemx_int_sum_inscan_warp(team, (int *)dest, (int *)source, count);
        else
            return shmemx_half_sum_reduce_scatter_block(team, (__half *)dest, (__half *)source,
                                                        count);
    }
}

template <class Scope> __global__ void __launch_bounds__(1024, 1) make_calls(Trial trial)
{
#pragma unroll 1
    for (int i = 0; i < trial.times && takes_part<Scope>(trial); i++)
        if (call<Scope>(trial) != 0)
            trial.extras->status = -1;
}

template <class Scope> static void launch(const Trial &trial)
{
    make_calls<Scope><<<1, threads_for<Scope>(trial), 0, trial.stream>>>(trial);
}

Collectives calls_in_kernels()
{
    const Collectives calls = {{"team_barrier", SHIFT, type_of<byte>()},
                               {"broadcastmem", BROADCAST, type_of<byte>()},
                               {"short_collect", COLLECT, type_of<short>()},
                               {"long_fcollect", FCOLLECT, type_of<long>()},
                               {"alltoallmem", ALLTOALL, type_of<byte>()},
                               {"int_alltoalls", ALLTOALLS, type_of<int>()},
                               {"int_sum_reduce", REDUCE, type_of<int>(), SUM}};
    // Reductions cost the most, so each scope has only one other mode.
    Collectives all = {
        in_scope<ByThread>({"int_sum_exscan", EXSCAN, type_of<int>()}, launch<ByThread>),
        in_scope<ByWarp>({"int_sum_inscan", INSCAN, type_of<int>()}, launch<ByWarp>),
        in_scope<ByBlock>({"half_sum_reduce_scatter", REDUCE_SCATTER, type_of<__half>()},
                          launch<ByBlock>)};
    for_each_scope([&](auto scope) {
        using Scope = decltype(scope);
        for (const Collective &each : calls)
            all.push_back(in_scope<Scope>(each, launch<Scope>));
    });
    return all;
}
