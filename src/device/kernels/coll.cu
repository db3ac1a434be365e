// The kernels behind collectives on a stream.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/kernels/kernels.h"
#include "device/kernels/loader.cuh"

#include <shmem/device/reduce_kernels.cuh>

namespace shmemi
{
namespace
{

#define CALL "a collective on a stream"

__global__ void sync_kernel(const shmemi_team_desc *desc, shmemi_turn turn, bool complete)
{
    begin_turn(CALL, desc, turn);
    if (complete)
        quiet_together<Warp>(CALL);
    sync_team<Warp>(CALL, desc, turn.digest);
    end_turn(desc, turn);
}

__global__ void empty_kernel(const shmemi_team_desc *desc, shmemi_turn turn)
{
    begin_turn(CALL, desc, turn);
    count_empty_call<Thread>(desc);
    end_turn(desc, turn);
}

__global__ void __launch_bounds__(1024, 1)
    exchange_kernel(const shmemi_team_desc *desc, shmemi_turn turn,
                    const __grid_constant__ shmemi_exchange_args args)
{
    begin_turn(CALL, desc, turn);
    if (turn.is_first)
        sync_team<Block>(CALL, desc, turn.digest);
    if (args.form == SHMEMI_BY_SWAPPING)
        swap_blocks<Block>(CALL, desc, args, {blockIdx.x, gridDim.x});
    else if (args.block.rows > 1)
        get_blocks<Deep<Block>, true>(CALL, desc, args, {blockIdx.x, gridDim.x});
    else
        get_blocks<Deep<Block>, false>(CALL, desc, args, {blockIdx.x, gridDim.x});
    if (turn.is_last)
        sync_team<Block>(CALL, desc, turn.digest);
    end_turn(desc, turn);
}

__global__ void __launch_bounds__(1024, 1)
    tree_kernel(const shmemi_team_desc *desc, shmemi_turn turn, shmemi_exchange_args args)
{
    begin_turn(CALL, desc, turn);
    broadcast_by_tree<Block>(CALL, desc, args, turn.digest);
    end_turn(desc, turn);
}

__global__ void announce_kernel(const shmemi_team_desc *desc, shmemi_turn turn,
                                const __grid_constant__ shmemi_alltoallv_args args)
{
    begin_turn("an alltoallv on a stream", desc, turn);
    announce_blocks<Block>("an alltoallv on a stream", desc, args, turn.digest);
}

__global__ void __launch_bounds__(1024, 1)
    alltoallv_kernel(const shmemi_team_desc *desc,
                     const __grid_constant__ shmemi_alltoallv_args args)
{
    await_previous_kernel();
    get_sent_blocks<Deep<Block>>("an alltoallv on a stream", desc, args, {blockIdx.x, gridDim.x});
}

struct ReductionLoader : Loader {
    template <class T> shmemi_reduce_kernels load_reduction()
    {
        typedef StandardReducer<T> Reducer;
        static_assert(sizeof(Reducer) == sizeof(shmemi_operator));
        return {load(reduce_kernel<Reducer>), load(flat_kernel<Reducer>), nullptr, sizeof(T),
                sizeof(typename Reducer::Accumulator)};
    }

    template <class... T> void load_integers(shmemi_reduce_kernels *by_dtype)
    {
        ((by_dtype[SHMEMI_DTYPE(T)] = load_reduction<T>()), ...);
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
    kernels->exchange = loader.load(exchange_kernel);
    kernels->tree = loader.load(tree_kernel);
    kernels->announce = loader.load(announce_kernel);
    kernels->blocks = loader.load(alltoallv_kernel);

    shmemi_reduce_kernels *by_dtype = kernels->reductions + 8;
    loader.load_integers<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
        by_dtype);
    by_dtype[SHMEMI_DTYPE_float] = loader.load_reduction<float>();
    by_dtype[SHMEMI_DTYPE_double] = loader.load_reduction<double>();
    by_dtype[SHMEMI_DTYPE_half] = loader.load_reduction<Half>();
    by_dtype[SHMEMI_DTYPE_bfloat16] = loader.load_reduction<Bfloat16>();
    by_dtype[SHMEMI_DTYPE_complexf] = loader.load_reduction<Complex<float>>();
    by_dtype[SHMEMI_DTYPE_complexd] = loader.load_reduction<Complex<double>>();
    return loader.failure();
}
