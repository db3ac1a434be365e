// The kernels of a reduction on a stream, for the library's reducers and for users'.
#ifndef SHMEMI_REDUCE_KERNELS_CUH
#define SHMEMI_REDUCE_KERNELS_CUH

#include "reduce.cuh"
#include "turn.cuh"

namespace shmemi
{

// One block, or one for each lane. Static, since each translation unit has its own state.
template <class Reducer>
static __global__ void __launch_bounds__(1024, 1)
    reduce_kernel(shmemi_reduce_args args, Reducer reducer, shmemi_turn turn)
{
    begin_turn("a reduction on a stream", args.desc, turn);
    run_reduction<Block>("a reduction on a stream", args, reducer, blockIdx.x, gridDim.x);
    end_turn(args.desc, turn);
}

// Only its last block may wait, so its grid may have any size.
template <class Reducer>
static __global__ void __launch_bounds__(1024, 1)
    flat_kernel(shmemi_reduce_args args, Reducer reducer, shmemi_turn turn, shmemi_claim ours)
{
    await_previous_kernel();
    if (ours.claims && !begin_claimed(ours))
        return;
    reduce_flat_inline<16>(args, reducer, blockIdx.x * blockDim.x + threadIdx.x,
                           gridDim.x * blockDim.x);
    if (ours.claims)
        finish_claimed(ours);
    if (turn.is_last && ends_grid(&args.desc->head->blocks_done)) {
        fence_acquire();
        sync_team<Thread>("a reduction on a stream", args.desc, args.digest);
        end_turn_alone(args.desc, turn);
    }
}

} // namespace shmemi

#endif
