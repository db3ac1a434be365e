/* Which kernels a collective on a stream takes. A small one is one block. A large one is a grid
 * between two syncs: that grid waits for no peer's kernel, so it need not be resident. */
#include "device/kernels/launch_coll.h"

#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/kernels/launch.h"
#include "device/kernels/turns.h"

#define MOST_FOR_ONE_BLOCK (32 * SHMEMI_KIB)
#define GRID_THREADS 256
#define GRID_BYTES_PER_BLOCK (32 * SHMEMI_KIB)
/* Blocks that get from the network do wait, for the host, and few keep it busy. */
#define NETWORK_BLOCKS 8

static shape grid_for(size_t nbytes, size_t per_block, bool flat)
{
    size_t most = flat ? 64 * (size_t)shmemi_cuda.multiprocessors : NETWORK_BLOCKS;
    return (shape){shmemi_min(nbytes / per_block + 1, most), GRID_THREADS};
}

/* Each thread has one vector in flight per peer, so there are many. */
static shape grid_for_slice(const shmemi_reduce_args *args, int ranks, size_t item_size)
{
    return grid_for(args->count * item_size / ranks, GRID_THREADS * 16, true);
}

static shmemi_turn part_of(shmemi_turn turn, bool is_first, bool is_last)
{
    turn.is_first = is_first;
    turn.is_last = is_last;
    return turn;
}

static shmemi_status launch_sync(shmemi_gpu_team team, shmemi_turn turn, bool complete,
                                 void *stream)
{
    return shmemi_launch_on_stream(shmemi_cuda.collectives.sync, (shape){1, WARP},
                                   (void *[]){&team.on_gpu, &turn, &complete}, stream);
}

static shmemi_status end(shmemi_gpu_team team, const shmemi_turn *turn, bool failed, void *stream)
{
    return failed ? SHMEMI_FAILED : shmemi_turn_end(team.slot, turn, stream);
}

static shmemi_status sync(shmemi_gpu_team team, bool complete, void *stream)
{
    shmemi_turn turn;
    bool failed = shmemi_turn_begin(team.slot, team.digest, stream, &turn) ||
                  launch_sync(team, turn, complete, stream);
    return end(team, &turn, failed, stream);
}

static shmemi_status empty(shmemi_gpu_team team, void *stream)
{
    shmemi_turn turn;
    bool failed = shmemi_turn_begin(team.slot, team.digest, stream, &turn) ||
                  shmemi_launch_on_stream(shmemi_cuda.collectives.empty, (shape){1, 1},
                                          (void *[]){&team.on_gpu, &turn}, stream);
    return end(team, &turn, failed, stream);
}

static shmemi_reduce_kernels standard_kernels(int dtype)
{
    return shmemi_cuda.collectives.reductions[8 + dtype];
}

/* A user's kernel may have been compiled for a GPU that cannot await the one before it. */
static shmemi_status launch_users(CUfunction kernel, shape grid, void **arguments, CUstream stream)
{
    shmemi_context_guard guard = shmemi_enter_gpu();
    shmemi_status status = shmemi_launch(kernel, grid, arguments, stream, false);
    shmemi_leave_context(guard);
    return status;
}

static shmemi_status reduce(shmemi_gpu_team team, shmemi_reduce_args args,
                            const shmemi_reduce_kernels *kernels, bool is_users, void *stream)
{
    __typeof__(launch_users) *launch = is_users ? launch_users : shmemi_launch_on_stream;
    size_t nbytes = args.count * kernels->item_size;
    shmemi_turn turn;
    if (shmemi_turn_begin(team.slot, team.digest, stream, &turn) != SHMEMI_OK)
        return SHMEMI_FAILED;
    void *arguments[] = {&args, kernels->reducer, &turn, &(shmemi_claim){0}};
    args.desc = team.on_gpu;
    args.digest = team.digest;
    if (args.algorithm == SHMEMI_ALGO_FLAT && nbytes > MOST_FOR_ONE_BLOCK) {
        shape grid = grid_for_slice(&args, team.desc->levels[SHMEMI_WHOLE_TEAM].members.size,
                                    kernels->item_size);
        /* Counting the blocks out saves a launch, but costs more than that for many. */
        turn = part_of(turn, false, grid.blocks <= 4 * (unsigned)shmemi_cuda.multiprocessors);
        bool failed =
            launch_sync(team, part_of(turn, true, false), false, stream) ||
            launch(kernels->flat, grid, arguments, stream) ||
            (!turn.is_last && launch_sync(team, part_of(turn, false, true), false, stream));
        return end(team, &turn, failed, stream);
    }
    shape grid = shmemi_block_for(nbytes, SHMEMI_PACKET_DATA);
    if (args.algorithm >= SHMEMI_ALGO_DOUBLING)
        grid.blocks =
            shmemi_min((args.count - 1) / (team.desc->chunk_bytes / kernels->accumulator_size) + 1,
                       team.desc->lanes);
    return end(team, &turn, launch(kernels->reduce, grid, arguments, stream), stream);
}

shmemi_status shmemi_launch_claimed_reduction(shmemi_flat_args args, shmemi_claim claim,
                                              CUstream stream)
{
    shmemi_reduce_kernels kernels = standard_kernels(args.dtype);
    shape grid = grid_for_slice(&args.reduction, args.ranks, kernels.item_size);
    /* Each block claims the job, and counts itself out. */
    grid.blocks = shmemi_min(grid.blocks, 8 * (size_t)shmemi_cuda.multiprocessors);
    return shmemi_launch(kernels.flat, grid,
                         (void *[]){&args.reduction, &args.op, &(shmemi_turn){0}, &claim}, stream,
                         false);
}

shmemi_status shmemi_launch_refused_reductions(shmemi_claim refused, CUstream stream)
{
    const shmemi_reduce_kernels *kernels = shmemi_cuda.collectives.reductions;
    void *arguments[] = {&(shmemi_reduce_args){0}, &(shmemi_operator){0}, &(shmemi_turn){0},
                         &refused};
    for (size_t i = 0; i < SHMEMI_COUNT_OF(shmemi_cuda.collectives.reductions); i++)
        if (kernels[i].flat &&
            shmemi_launch(kernels[i].flat, (shape){1, WARP}, arguments, stream, false))
            return SHMEMI_FAILED;
    return SHMEMI_OK;
}

static shmemi_status exchange(shmemi_gpu_team team, shmemi_exchange_args args, bool by_tree,
                              void *stream)
{
    const shmemi_collective_kernels *kernels = &shmemi_cuda.collectives;
    size_t nbytes = args.block.width * args.block.rows;
    shmemi_turn turn;
    if (shmemi_turn_begin(team.slot, team.digest, stream, &turn) != SHMEMI_OK)
        return SHMEMI_FAILED;
    void *arguments[] = {&team.on_gpu, &turn, &args};
    /* Swaps over the network share the team's buffers. */
    if (by_tree || nbytes * args.senders <= MOST_FOR_ONE_BLOCK ||
        (args.form == SHMEMI_BY_SWAPPING && !team.desc->flat))
        return end(team, &turn,
                   shmemi_launch_on_stream(by_tree ? kernels->tree : kernels->exchange,
                                           shmemi_block_for(nbytes, 16), arguments, stream),
                   stream);
    turn = part_of(turn, false, false);
    bool failed =
        launch_sync(team, part_of(turn, true, false), false, stream) ||
        shmemi_launch_on_stream(kernels->exchange,
                                grid_for(nbytes - 1, GRID_BYTES_PER_BLOCK, team.desc->flat),
                                arguments, stream) ||
        launch_sync(team, part_of(turn, false, true), false, stream);
    return end(team, &turn, failed, stream);
}

/* The counts are not known here, so the grid is for a dest that is evenly filled. */
static shmemi_status alltoallv(shmemi_gpu_team team, shmemi_alltoallv_args args, void *stream)
{
    const shmemi_collective_kernels *kernels = &shmemi_cuda.collectives;
    shmemi_turn turn;
    bool failed = shmemi_turn_begin(team.slot, team.digest, stream, &turn);
    while (!failed && shmemi_next_senders(&args, team.desc)) {
        shape grid = grid_for(args.capacity / args.senders * args.element, GRID_BYTES_PER_BLOCK,
                              team.desc->flat);
        grid.blocks = shmemi_min(grid.blocks, 4 * (size_t)shmemi_cuda.multiprocessors);
        shmemi_alltoallv_args next = args;
        bool is_last = !shmemi_next_senders(&next, team.desc);
        failed = shmemi_launch_on_stream(kernels->announce, (shape){1, 2 * WARP},
                                         (void *[]){&team.on_gpu, &turn, &args}, stream) ||
                 shmemi_launch_on_stream(kernels->blocks, grid, (void *[]){&team.on_gpu, &args},
                                         stream) ||
                 launch_sync(team, part_of(turn, false, is_last), false, stream);
        turn.is_first = false;
    }
    return end(team, &turn, failed, stream);
}

const shmemi_stream_collectives shmemi_collectives_on_streams = {sync,   empty,    standard_kernels,
                                                                 reduce, exchange, alltoallv};
