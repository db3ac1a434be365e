/* Launching kernels, and choosing their shapes. */
#include "device/kernels/launch.h"

#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/kernels/turns.h"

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

static size_t bytes_in(const shmemi_tiled_copy *args)
{
    return args->copy.width * args->copy.rows;
}

static shape spread(shmemi_tiled_copy *args, size_t most_tile)
{
    size_t share = shmemi_round_up(bytes_in(args) / shmemi_cuda.multiprocessors, LEAST_TILE);
    args->tile = shmemi_max(LEAST_TILE, shmemi_min(share, most_tile));
    return (shape){(bytes_in(args) + args->tile - 1) / args->tile,
                   args->tile > MOST_TILE ? 2 * COPY_THREADS : COPY_THREADS};
}

shape shmemi_block_for(size_t nbytes, size_t per_thread)
{
    return (shape){1,
                   shmemi_min(shmemi_round_up((nbytes - 1) / per_thread + 1, WARP), MOST_THREADS)};
}

static shape one_block(shmemi_tiled_copy *args)
{
    args->tile = bytes_in(args);
    return shmemi_block_for(args->tile, LEAST_BYTES_PER_THREAD);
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
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = shmemi_launch(kernel, grid, arguments, stream, shmemi_cuda.overlaps);
    shmemi_leave_context(guard);
    return status;
}

shmemi_status shmemi_launch_claimed_copy(shmemi_claimed_copy args, CUstream stream)
{
    size_t most_tile = args.tiled.copy.rows == 1 ? MOST_CLAIMED_TILE : MOST_TILE;
    shape grid = bytes_in(&args.tiled) <= MOST_FOR_ONE_BLOCK ? one_block(&args.tiled)
                                                             : spread(&args.tiled, most_tile);
    return shmemi_launch(shmemi_cuda.kernels.claimed_copy, grid, (void *[]){&args}, stream, false);
}

shmemi_status shmemi_launch_amo_helper(CUfunction kernel, shmemi_amo_helper_args args,
                                       CUstream stream)
{
    return shmemi_launch(kernel, (shape){1, WARP}, (void *[]){&args}, stream, false);
}

shmemi_status shmemi_launch_copy(shmemi_copy copy, void *stream)
{
    const shmemi_kernels *kernels = &shmemi_cuda.kernels;
    if (copy.rows > 1 || copy.width <= MOST_FOR_STREAM_KERNEL) {
        shmemi_tiled_copy args = {copy, 0};
        shape grid = bytes_in(&args) <= LEAST_TILE ? one_block(&args) : spread(&args, MOST_TILE);
        return shmemi_launch_on_stream(copy.rows > 1 ? kernels->copy_rows : kernels->copy, grid,
                                       (void *[]){&args}, stream);
    }
    shmemi_context_guard guard = shmemi_enter_gpu();
    bool failed = shmemi_engine_copy_fails(copy, stream);
    shmemi_leave_context(guard);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}

shmemi_status shmemi_launch_post(shmemi_post_args args, void *stream)
{
    const shmemi_ring_rows *rows = &args.rows;
    shape grid = rows->first.place == SHMEMI_RING_ON_HOST
                     ? shmemi_block_for(rows->count, 1)
                     : shmemi_block_for(rows->count * rows->first.nbytes, SHMEMI_RING_BOUNCE);
    return shmemi_launch_on_stream(shmemi_cuda.kernels.post, grid, (void *[]){&args}, stream);
}

shmemi_status shmemi_launch_p(shmemi_p_args args, void *stream)
{
    return shmemi_launch_on_stream(shmemi_cuda.kernels.p, (shape){1, 1}, (void *[]){&args}, stream);
}

shmemi_status shmemi_launch_signal(shmemi_signal_args args, void *stream)
{
    return shmemi_launch_on_stream(shmemi_cuda.kernels.signal, (shape){1, 1}, (void *[]){&args},
                                   stream);
}

shmemi_status shmemi_launch_put_signal(shmemi_put_signal_args args, void *stream)
{
    shape grid = shmemi_block_for(shmemi_max(args.nbytes, 1), LEAST_BYTES_PER_THREAD);
    return shmemi_launch_on_stream(shmemi_cuda.kernels.put_signal, grid, (void *[]){&args}, stream);
}

/* It may stay long, so it takes little room. */
shmemi_status shmemi_launch_wait(shmemi_wait_args args, void *stream)
{
    shape grid = {1, shmemi_min(args.nelems, 4 * WARP)};
    return shmemi_launch_on_stream(shmemi_cuda.kernels.wait, grid, (void *[]){&args}, stream);
}

shmemi_status shmemi_launch_sync(shmemi_stream_sync kind, void *stream)
{
    const shmemi_kernels *kernels = &shmemi_cuda.kernels;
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
    shmemi_context_guard guard = shmemi_enter_gpu();
    bool failed = CU_FAILS(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, user->function,
                           (int)threads, user->shared_bytes);
    shmemi_leave_context(guard);
    if (failed)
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
    bool failed = CU_FAILS(cuLaunchKernelEx, &config, user->function, user->arguments, NULL);
    shmemi_leave_context(guard);
    return failed ? SHMEMI_FAILED : SHMEMI_OK;
}
