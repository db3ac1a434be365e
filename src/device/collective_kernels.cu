// The kernels behind collectives on a stream.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/kernels.h"
#include "device/loader.cuh"

#include <shmem/device/reduce_kernels.cuh>

namespace shmemi
{
namespace
{

#define CALL "a collective on a stream"

__global__ void sync_kernel(const shmemi_team_view *view, shmemi_turn turn, bool complete)
{
    begin_turn(CALL, view, turn);
    if (complete)
        quiet_together<Warp>(CALL);
    sync_team<Warp>(CALL, view, turn.digest);
    end_turn(view, turn);
}

__global__ void empty_kernel(const shmemi_team_view *view, shmemi_turn turn)
{
    begin_turn(CALL, view, turn);
    count_empty_call<Thread>(view);
    end_turn(view, turn);
}

__global__ void __launch_bounds__(1024, 1)
    even_kernel(const shmemi_team_view *view, shmemi_turn turn,
                const __grid_constant__ shmemi_even_job job)
{
    begin_turn(CALL, view, turn);
    if (turn.is_first)
        sync_team<Block>(CALL, view, turn.digest);
    if (job.form == SHMEMI_BY_SWAPPING)
        swap_blocks<Block>(CALL, view, job, {blockIdx.x, gridDim.x});
    else if (job.block.rows > 1)
        get_blocks<Deep<Block>, true>(CALL, view, job, {blockIdx.x, gridDim.x});
    else
        get_blocks<Deep<Block>, false>(CALL, view, job, {blockIdx.x, gridDim.x});
    if (turn.is_last)
        sync_team<Block>(CALL, view, turn.digest);
    end_turn(view, turn);
}

__global__ void __launch_bounds__(1024, 1)
    tree_kernel(const shmemi_team_view *view, shmemi_turn turn, shmemi_even_job job)
{
    begin_turn(CALL, view, turn);
    broadcast_by_tree<Block>(CALL, view, job, turn.digest);
    end_turn(view, turn);
}

__global__ void announce_kernel(const shmemi_team_view *view, shmemi_turn turn,
                                const __grid_constant__ shmemi_uneven_job job)
{
    begin_turn("an uneven exchange on a stream", view, turn);
    announce_runs<Block>("an uneven exchange on a stream", view, job, turn.digest);
}

__global__ void __launch_bounds__(1024, 1)
    runs_kernel(const shmemi_team_view *view, const __grid_constant__ shmemi_uneven_job job)
{
    await_previous_kernel();
    get_runs<Deep<Block>>("an uneven exchange on a stream", view, job, {blockIdx.x, gridDim.x});
}

struct ReductionLoader : Loader {
    template <class T> shmemi_reduce_kernels load_reduction()
    {
        typedef StandardReducer<T> Reducer;
        static_assert(sizeof(Reducer) == sizeof(shmemi_operator));
        return {load(reduce_kernel<Reducer>), load(slices_kernel<Reducer>), nullptr, sizeof(T),
                sizeof(typename Reducer::Sum)};
    }

    template <class... T> void load_integers(shmemi_reduce_kernels *by_kind)
    {
        ((by_kind[SHMEMI_KIND(T)] = load_reduction<T>()), ...);
    }
};

} // namespace
} // namespace shmemi

const char *shmemi_collective_kernels_load(shmemi_collective_kernels *kernels)
{
    using namespace shmemi;
    ReductionLoader loader;
    kernels->sync = loader.load(sync_kernel);
    kernels->empty = loader.load(empty_kernel);
    kernels->even = loader.load(even_kernel);
    kernels->tree = loader.load(tree_kernel);
    kernels->announce = loader.load(announce_kernel);
    kernels->runs = loader.load(runs_kernel);

    shmemi_reduce_kernels *by_kind = kernels->reductions + 8;
    loader.load_integers<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
        by_kind);
    by_kind[SHMEMI_KIND_float] = loader.load_reduction<float>();
    by_kind[SHMEMI_KIND_double] = loader.load_reduction<double>();
    by_kind[SHMEMI_KIND_half] = loader.load_reduction<Half>();
    by_kind[SHMEMI_KIND_bfloat16] = loader.load_reduction<Bfloat16>();
    by_kind[SHMEMI_KIND_complexf] = loader.load_reduction<Complex<float>>();
    by_kind[SHMEMI_KIND_complexd] = loader.load_reduction<Complex<double>>();
    return loader.failure();
}
