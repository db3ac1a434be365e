// How the kernels of a collective on a stream begin and end it.
#ifndef SHMEMI_TURN_CUH
#define SHMEMI_TURN_CUH

#include "stream_kernel.cuh"
#include "team.cuh"

namespace shmemi
{

// By every thread.
SHMEMI_FAST void begin_turn(const char *call, const shmemi_team_desc *desc, const shmemi_turn &turn)
{
    const uint32_t no_warp = 0xffff;
    await_previous_kernel();
    if (turn.is_first && blockIdx.x == 0 && threadIdx.x == 0 &&
        atomicExch(&desc->head->caller, no_warp))
        fault(call, SHMEMI_FAULT_BUSY_TEAM);
}

// By one thread, which has acquired what the others wrote. Release: another stream may wait for it.
SHMEMI_FAST void announce_end(const shmemi_turn &turn)
{
    if (turn.ended)
        shmemi_raise_release(turn.ended, turn.number);
}

SHMEMI_FAST void end_turn_alone(const shmemi_team_desc *desc, const shmemi_turn &turn)
{
    vacate(&desc->head->caller);
    announce_end(turn);
}

// By every thread.
SHMEMI_FAST void end_turn(const shmemi_team_desc *desc, const shmemi_turn &turn)
{
    if (!turn.is_last || !ends_grid(&desc->head->blocks_done))
        return;
    if (gridDim.x > 1)
        __threadfence();
    end_turn_alone(desc, turn);
}

} // namespace shmemi

#endif
