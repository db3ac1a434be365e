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
    reduce_kernel(shmemi_reduce_job job, Reducer reducer, shmemi_turn turn)
{
    begin_turn("a reduction on a stream", job.view, turn);
    run_reduction<Block>("a reduction on a stream", job, reducer, blockIdx.x, gridDim.x);
    end_turn(job.view, turn);
}

// Only its last block may wait, so its grid may have any size.
template <class Reducer>
static __global__ void __launch_bounds__(1024, 1)
    slices_kernel(shmemi_reduce_job job, Reducer reducer, shmemi_turn turn, shmemi_claim ours)
{
    await_previous_kernel();
    if (ours.claims && !begin_claimed(ours))
        return;
    reduce_slice_inline<16>(job, reducer, blockIdx.x * blockDim.x + threadIdx.x,
                            gridDim.x * blockDim.x);
    if (ours.claims)
        finish_claimed(ours);
    if (turn.is_last && ends_grid(&job.view->head->blocks_done)) {
        fence_acquire();
        sync_team<Thread>("a reduction on a stream", job.view, job.digest);
        end_turn_alone(job.view, turn);
    }
}

} // namespace shmemi

#endif
