/* Without MPS, each PE has the whole GPU during its turn. */
#include "device/cuda/resident.h"

#include "common/basics.h"
#include "device/cuda/context.h"

shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks)
{
    uint64_t threads =
        shmemi_min((uint64_t)user->block[0] * user->block[1], INT32_MAX) * user->block[2];
    if (threads == 0 || threads > MOST_THREADS)
        return shmemi_fail("a block of %u x %u x %u threads is not valid; it has from 1 to %d",
                           user->block[0], user->block[1], user->block[2], MOST_THREADS);
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = CU_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks,
                                   user->function, (int)threads, user->shared_bytes);
    shmemi_leave_context(guard);
    if (status)
        return SHMEMI_FAILED;
    *blocks *= shmemi_cuda.multiprocessors / (shmemi_cuda.under_mps ? pes : 1);
    return SHMEMI_OK;
}

shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream)
{
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {
        user->grid[0],  user->grid[1],      user->grid[2], user->block[0], user->block[1],
        user->block[2], user->shared_bytes, stream,        &together,      1};
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status =
        CU_CALL(cuLaunchKernelEx, &config, user->function, user->arguments, NULL);
    shmemi_leave_context(guard);
    return status;
}
