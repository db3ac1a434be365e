// Running the lanes of a collective on a stream, however little of the GPU is free.
//
// A block waits for the same lane of its peers. If a user's kernel leaves little room and PEs share
// the GPU, waiting blocks could keep out the very blocks that they wait for. So a block that has
// waited too long leaves, and notes how far its lane has got. The first to do so stays, as the
// heir: once all others have ended, it finishes those lanes from the lowest up. So each PE holds
// only one block's room for long, and the lowest open lane runs on all of them.
//
// The next kernel could keep out the peers' blocks too. It comes once every block has admitted it
// or has left, so a block that has not met its peers is preferred as the heir, and admits nothing.
#ifndef SHMEMI_LANES_CUH
#define SHMEMI_LANES_CUH

#include "turn.cuh"

namespace shmemi
{

// For a turn of a spin that began at `since`, which is 0 at first. A patience of 0 has no end.
SHMEMI_FAST bool is_fed_up(const shmemi_team_desc *desc, unsigned patience, const Spin &spin,
                           unsigned &since)
{
    if (patience == 0 || spin.turns % 16 != 15)
        return false;
    since = since ? since : now_ticks();
    return callers_in(&desc->head->has_heir) || now_ticks() - since > patience;
}

// By one thread. Notes that lane and the block's later ones. True for the heir.
SHMEMI_RARE bool leave_lanes(const shmemi_team_desc *desc, uint64_t *exits, int lane, int lanes,
                             unsigned blocks, unsigned progress)
{
    SHMEMI_USE_ABI(leave_lanes);
    const uint32_t claim = progress > 1 || lane != blockIdx.x ? 1 : 2;
#pragma unroll 1
    for (; lane < lanes; lane += blocks, progress = 0)
        desc->left_lanes[lane] = (uint64_t)progress + 1;
    bool is_heir = atomicMax(&desc->head->has_heir, claim) < claim;
    for (Spin spin;
         is_heir && (shmemi_load_acquire(exits) + share_among(blocks)) % SHMEMI_PER_KERNEL != 0;) {
        is_heir = callers_in(&desc->head->has_heir) == claim;
        if (is_due(spin) && gives_up(SHMEMI_ON_STREAM, SHMEMI_AWAITING_GRID))
            return false;
    }
    if (!is_heir) {
        add_release(exits, share_among(blocks));
        return false;
    }
    vacate(&desc->head->has_heir);
    return true;
}

SHMEMI_FAST void count_exit(uint64_t *exits, unsigned blocks)
{
    if (threadIdx.x == 0)
        asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(exits),
                     "l"(share_among(blocks))
                     : "memory");
}

// By every thread of the first `lanes` blocks, or of all if there are fewer. Together they add
// SHMEMI_PER_KERNEL to `exits`.
//
// Even with a patience of 0, a lane that may depend on a higher one gives way, and then has turns
// with the others. run(lane, progress, patience) has a sync after its last use of `exits`. It
// returns false if it was fed up, and is later called again with the progress that it left. That is
// 0 for a lane that has not begun, and `begun` for the block's first. Above 1 it has met its peers,
// and may have admitted the next kernel, unless its patience was 0.
template <class Run>
SHMEMI_FAST void run_lanes(const shmemi_team_desc *desc, uint64_t *exits, int lanes,
                           unsigned patience, Run run, unsigned begun = 0)
{
    unsigned blocks = ::min(gridDim.x, (unsigned)lanes);
    bool is_heir = false, goes_round = false;
#pragma unroll 1
    for (int lane = blockIdx.x; lane < lanes || goes_round; lane += is_heir ? 1 : blocks) {
        if (lane >= lanes)
            lane = 0, goes_round = false;
        unsigned progress = begun;
        begun = 0;
        if (is_heir) {
            uint64_t left = desc->left_lanes[lane];
            if (!__syncthreads_or(left != 0))
                continue;
            desc->left_lanes[lane] = 0;
            progress = left - 1;
        }
        if (__builtin_expect(run(lane, progress, is_heir || lanes == 1 ? 0 : patience), true))
            continue;
        if (block_has_given_up())
            return;
        if (is_heir) {
            desc->left_lanes[lane] = (uint64_t)progress + 1;
        } else if (!__syncthreads_or(threadIdx.x == 0 &&
                                     leave_lanes(desc, exits, lane, lanes, blocks, progress))) {
            return;
        } else {
            lane = lanes;
        }
        is_heir = goes_round = true;
    }
    count_exit(exits, blocks);
}

// A lane's block may take all of a multiprocessor's registers, and so keeps nothing on the stack.
#define SHMEMI_LANE_BOUNDS __launch_bounds__(SHMEMI_LANE_THREADS, 1)
#define SHMEMI_GRID_BOUNDS __launch_bounds__(SHMEMI_LANE_THREADS, 2)

} // namespace shmemi

#endif
