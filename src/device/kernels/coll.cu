// The kernels behind collectives on a stream.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/args.h"
#include "device/kernels/kernels.h"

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

template <class T> void list_reduction(const void **symbols, int dtype)
{
    typedef StandardReducer<T> Reducer;
    static_assert(sizeof(Reducer) == sizeof(shmemi_operator));
    symbols[SHMEMI_KERNEL_REDUCE + 8 + dtype] = (const void *)reduce_kernel<Reducer>;
    symbols[SHMEMI_KERNEL_FLAT + 8 + dtype] = (const void *)flat_kernel<Reducer>;
}

template <class... T> void list_integers(const void **symbols)
{
    (list_reduction<T>(symbols, SHMEMI_DTYPE(T)), ...);
}

} // namespace
} // namespace shmemi

void shmemi_list_coll_kernels(const void **symbols)
{
    using namespace shmemi;
    symbols[SHMEMI_KERNEL_TEAM_SYNC] = (const void *)sync_kernel;
    symbols[SHMEMI_KERNEL_EMPTY] = (const void *)empty_kernel;
    symbols[SHMEMI_KERNEL_EXCHANGE] = (const void *)exchange_kernel;
    symbols[SHMEMI_KERNEL_TREE] = (const void *)tree_kernel;
    symbols[SHMEMI_KERNEL_ANNOUNCE] = (const void *)announce_kernel;
    symbols[SHMEMI_KERNEL_ALLTOALLV] = (const void *)alltoallv_kernel;
    list_integers<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(
        symbols);
    list_reduction<float>(symbols, SHMEMI_DTYPE_float);
    list_reduction<double>(symbols, SHMEMI_DTYPE_double);
    list_reduction<Half>(symbols, SHMEMI_DTYPE_half);
    list_reduction<Bfloat16>(symbols, SHMEMI_DTYPE_bfloat16);
    list_reduction<Complex<float>>(symbols, SHMEMI_DTYPE_complexf);
    list_reduction<Complex<double>>(symbols, SHMEMI_DTYPE_complexd);
}
