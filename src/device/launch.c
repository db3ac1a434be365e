/* Launching kernels, and choosing their shapes. */
#include "device/launch.h"

#include "common/basics.h"

#define COPY_THREADS 256
#define LEAST_BYTES_PER_THREAD 32
#define LEAST_TILE (4 * SHMEMI_KIB)
#define MOST_TILE (32 * SHMEMI_KIB)
/* Each block of a host call claims the job and counts itself out, so larger ones pay. They
 * also need twice the room beside a running kernel. */
#define MOST_CLAIMED_TILE (128 * SHMEMI_KIB)
/* Up to here, counting finished blocks costs a host call more than several blocks gain. */
#define MOST_FOR_ONE_BLOCK (32 * SHMEMI_KIB)
/* Beyond this the driver's copy is as fast, and between GPUs it leaves the multiprocessors free. */
#define MOST_FOR_STREAM_KERNEL (4 * SHMEMI_MIB)

static size_t bytes_in(const shmemi_tiled_copy *job)
{
    return job->copy.width * job->copy.rows;
}

static shape spread(shmemi_tiled_copy *job, size_t most_tile)
{
    size_t share = shmemi_round_up(bytes_in(job) / shmemi_bound.multiprocessors, LEAST_TILE);
    job->tile = shmemi_max(LEAST_TILE, shmemi_min(share, most_tile));
    return (shape){(bytes_in(job) + job->tile - 1) / job->tile,
                   job->tile > MOST_TILE ? 2 * COPY_THREADS : COPY_THREADS};
}

shape shmemi_block_for(size_t nbytes, size_t per_thread)
{
    return (shape){1,
                   shmemi_min(shmemi_round_up((nbytes - 1) / per_thread + 1, WARP), MOST_THREADS)};
}

static shape one_block(shmemi_tiled_copy *job)
{
    job->tile = bytes_in(job);
    return shmemi_block_for(job->tile, LEAST_BYTES_PER_THREAD);
}

shmemi_status shmemi_launch(CUfunction kernel, shape grid, void **arguments, CUstream stream,
                            bool overlap)
{
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {grid.blocks, 1, 1, grid.threads, 1, 1, 0, stream, &early, overlap};
    return CU_FAILS(cuLaunchKernelEx, &config, kernel, arguments, NULL) ? SHMEMI_FAILED : SHMEMI_OK;
}

shmemi_status shmemi_launch_on_stream(CUfunction kernel, shape grid, void **arguments,
                                      CUstream stream)
{
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_status status = shmemi_launch(kernel, grid, arguments, stream, shmemi_bound.overlaps);
    shmemi_leave_context(visit);
    return status;
}

shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy job, CUstream stream)
{
    size_t most_tile = job.tiled.copy.rows == 1 ? MOST_CLAIMED_TILE : MOST_TILE;
    shape grid = bytes_in(&job.tiled) <= MOST_FOR_ONE_BLOCK ? one_block(&job.tiled)
                                                            : spread(&job.tiled, most_tile);
    return shmemi_launch(shmemi_bound.kernels.claimed_copy, grid, (void *[]){&job}, stream, false);
}

shmemi_status shmemi_launch_inbox_helper(CUfunction kernel, shmemi_inbox_job job, CUstream stream)
{
    return shmemi_launch(kernel, (shape){1, WARP}, (void *[]){&job}, stream, false);
}

shmemi_status shmemi_launch_copy(shmemi_copy copy, void *stream)
{
    const shmemi_kernels *kernels = &shmemi_bound.kernels;
    if (copy.rows > 1 || copy.width <= MOST_FOR_STREAM_KERNEL) {
        shmemi_tiled_copy job = {copy, 0};
        shape grid = bytes_in(&job) <= LEAST_TILE ? one_block(&job) : spread(&job, MOST_TILE);
        return shmemi_launch_on_stream(copy.rows > 1 ? kernels->copy_rows : kernels->copy, grid,
                                       (void *[]){&job}, stream);
    }
    gpu_visit visit = shmemi_enter_gpu();
    bool failed = shmemi_engine_copy_fails(copy, stream);
    shmemi_leave_context(visit);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

shmemi_status shmemi_launch_post(shmemi_post_job job, void *stream)
{
    const shmemi_ring_rows *rows = &job.rows;
    shape grid = rows->first.place == SHMEMI_RING_ON_HOST
                     ? shmemi_block_for(rows->count, 1)
                     : shmemi_block_for(rows->count * rows->first.nbytes, SHMEMI_RING_BOUNCE);
    return shmemi_launch_on_stream(shmemi_bound.kernels.post, grid, (void *[]){&job}, stream);
}

shmemi_status shmemi_launch_p(shmemi_p_job job, void *stream)
{
    return shmemi_launch_on_stream(shmemi_bound.kernels.p, (shape){1, 1}, (void *[]){&job}, stream);
}

shmemi_status shmemi_launch_signal(shmemi_signal_job job, void *stream)
{
    return shmemi_launch_on_stream(shmemi_bound.kernels.signal, (shape){1, 1}, (void *[]){&job},
                                   stream);
}

shmemi_status shmemi_launch_put_signal(shmemi_put_signal_job job, void *stream)
{
    shape grid = shmemi_block_for(shmemi_max(job.nbytes, 1), LEAST_BYTES_PER_THREAD);
    return shmemi_launch_on_stream(shmemi_bound.kernels.put_signal, grid, (void *[]){&job}, stream);
}

/* It may stay long, so it takes little room. */
shmemi_status shmemi_launch_wait(shmemi_wait_job job, void *stream)
{
    shape grid = {1, shmemi_min(job.nelems, 4 * WARP)};
    return shmemi_launch_on_stream(shmemi_bound.kernels.wait, grid, (void *[]){&job}, stream);
}

shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream)
{
    const shmemi_kernels *kernels = &shmemi_bound.kernels;
    const CUfunction by_kind[] = {[SHMEMI_STREAM_FLUSH] = kernels->flush,
                                  [SHMEMI_STREAM_QUIET] = kernels->quiet,
                                  [SHMEMI_STREAM_SYNC] = kernels->sync,
                                  [SHMEMI_STREAM_BARRIER] = kernels->barrier};
    if (kind < SHMEMI_STREAM_SYNC)
        return shmemi_launch_on_stream(by_kind[kind], (shape){1, WARP}, NULL, stream);
    shmemi_turn turn;
    bool failed =
        shmemi_turn_begin(SHMEMI_BARRIER_QUEUE, 0, stream, &turn) ||
        shmemi_launch_on_stream(by_kind[kind], (shape){1, WARP}, (void *[]){&turn}, stream) ||
        shmemi_turn_end(SHMEMI_BARRIER_QUEUE, &turn, stream);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

/* Without MPS, each PE has the whole GPU during its turn. */
shmemi_status shmemi_count_resident(const shmemi_user_launch *user, int pes, int *blocks)
{
    uint64_t threads =
        shmemi_min((uint64_t)user->block[0] * user->block[1], INT32_MAX) * user->block[2];
    if (threads == 0 || threads > MOST_THREADS)
        return shmemi_fail("a block of %u x %u x %u threads is not valid; it has from 1 to %d",
                           user->block[0], user->block[1], user->block[2], MOST_THREADS);
    gpu_visit visit = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, user->function,
                           (int)threads, user->shared_bytes);
    shmemi_leave_context(visit);
    if (failed)
        return SHMEMI_FAILED;
    *blocks *= shmemi_bound.multiprocessors / (shmemi_bound.under_mps ? pes : 1);
    return SHMEMI_OK;
}

shmemi_status shmemi_launch_resident(const shmemi_user_launch *user, void *stream)
{
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {
        user->grid[0],  user->grid[1],      user->grid[2], user->block[0], user->block[1],
        user->block[2], user->shared_bytes, stream,        &together,      1};
    gpu_visit visit = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuLaunchKernelEx, &config, user->function, user->arguments, NULL);
    shmemi_leave_context(visit);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}
