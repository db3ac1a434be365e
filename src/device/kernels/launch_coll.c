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

static shmemi_status launch(shmemi_kernel kernel, shape grid, void **arguments, CUstream stream)
{
    return shmemi_launch_shaped(shmemi_kernel_function(kernel), grid, arguments, stream, true);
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
    return launch(SHMEMI_KERNEL_TEAM_SYNC, (shape){1, WARP},
                  (void *[]){&team.on_gpu, &turn, &complete}, stream);
}

static shmemi_status end(shmemi_gpu_team team, const shmemi_turn *turn, shmemi_status status,
                         void *stream)
{
    return status || shmemi_turn_end(team.slot, turn, stream);
}

static shmemi_status sync(shmemi_gpu_team team, bool complete, void *stream)
{
    shmemi_turn turn;
    shmemi_status status = shmemi_turn_begin(team.slot, team.digest, stream, &turn) ||
                           launch_sync(team, turn, complete, stream);
    return end(team, &turn, status, stream);
}

static shmemi_status empty(shmemi_gpu_team team, void *stream)
{
    shmemi_turn turn;
    shmemi_status status =
        shmemi_turn_begin(team.slot, team.digest, stream, &turn) ||
        launch(SHMEMI_KERNEL_EMPTY, (shape){1, 1}, (void *[]){&team.on_gpu, &turn}, stream);
    return end(team, &turn, status, stream);
}

static shmemi_reduce_kernels standard_kernels(int dtype)
{
    return (shmemi_reduce_kernels){.reduce =
                                       shmemi_kernel_function(SHMEMI_KERNEL_REDUCE + 8 + dtype),
                                   .flat = shmemi_kernel_function(SHMEMI_KERNEL_FLAT + 8 + dtype)};
}

static shmemi_status reduce(shmemi_gpu_team team, shmemi_reduce_args args,
                            const shmemi_reduce_kernels *kernels, bool is_users, void *stream)
{
    /* A user's kernel may have been compiled for a GPU that cannot await the one before it. */
    bool overlap = !is_users;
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
        shmemi_status status =
            launch_sync(team, part_of(turn, true, false), false, stream) ||
            shmemi_launch_shaped(kernels->flat, grid, arguments, stream, overlap) ||
            (!turn.is_last && launch_sync(team, part_of(turn, false, true), false, stream));
        return end(team, &turn, status, stream);
    }
    shape grid = shmemi_block_for(nbytes, SHMEMI_PACKET_DATA);
    if (args.algorithm >= SHMEMI_ALGO_DOUBLING)
        grid.blocks =
            shmemi_min((args.count - 1) / (team.desc->chunk_bytes / kernels->accumulator_size) + 1,
                       team.desc->lanes);
    return end(team, &turn, shmemi_launch_shaped(kernels->reduce, grid, arguments, stream, overlap),
               stream);
}

shmemi_status shmemi_launch_claimed_reduction(shmemi_flat_args args, shmemi_claim claim,
                                              CUstream stream)
{
    shape grid = grid_for_slice(&args.reduction, args.ranks, args.item_size);
    /* Each block claims the work, and counts itself out. */
    grid.blocks = shmemi_min(grid.blocks, 8 * (size_t)shmemi_cuda.multiprocessors);
    return shmemi_launch_here(standard_kernels(args.dtype).flat, grid,
                              (void *[]){&args.reduction, &args.op, &(shmemi_turn){0}, &claim},
                              stream, false);
}

shmemi_status shmemi_launch_refused_reductions(shmemi_claim refused, CUstream stream)
{
    void *arguments[] = {&(shmemi_reduce_args){0}, &(shmemi_operator){0}, &(shmemi_turn){0},
                         &refused};
    for (shmemi_kernel kernel = SHMEMI_KERNEL_FLAT; kernel < SHMEMI_KERNELS; kernel++) {
        CUfunction function = shmemi_kernel_function(kernel);
        if (function && shmemi_launch_here(function, (shape){1, WARP}, arguments, stream, false))
            return SHMEMI_FAILED;
    }
    return SHMEMI_OK;
}

static shmemi_status exchange(shmemi_gpu_team team, shmemi_exchange_args args, bool by_tree,
                              void *stream)
{
    size_t nbytes = args.block.width * args.block.rows;
    shmemi_turn turn;
    if (shmemi_turn_begin(team.slot, team.digest, stream, &turn) != SHMEMI_OK)
        return SHMEMI_FAILED;
    void *arguments[] = {&team.on_gpu, &turn, &args};
    /* Swaps over the network share the team's buffers. */
    if (by_tree || nbytes * args.senders <= MOST_FOR_ONE_BLOCK ||
        (args.form == SHMEMI_BY_SWAPPING && !team.desc->flat))
        return end(team, &turn,
                   launch(by_tree ? SHMEMI_KERNEL_TREE : SHMEMI_KERNEL_EXCHANGE,
                          shmemi_block_for(nbytes, 16), arguments, stream),
                   stream);
    turn = part_of(turn, false, false);
    shmemi_status status =
        launch_sync(team, part_of(turn, true, false), false, stream) ||
        launch(SHMEMI_KERNEL_EXCHANGE, grid_for(nbytes - 1, GRID_BYTES_PER_BLOCK, team.desc->flat),
               arguments, stream) ||
        launch_sync(team, part_of(turn, false, true), false, stream);
    return end(team, &turn, status, stream);
}

/* The counts are not known here, so the grid is for a dest that is evenly filled. */
static shmemi_status alltoallv(shmemi_gpu_team team, shmemi_alltoallv_args args, void *stream)
{
    shmemi_turn turn;
    shmemi_status status = shmemi_turn_begin(team.slot, team.digest, stream, &turn);
    while (!status && shmemi_next_senders(&args, team.desc)) {
        shape grid = grid_for(args.capacity / args.senders * args.element, GRID_BYTES_PER_BLOCK,
                              team.desc->flat);
        grid.blocks = shmemi_min(grid.blocks, 4 * (size_t)shmemi_cuda.multiprocessors);
        shmemi_alltoallv_args next = args;
        bool is_last = !shmemi_next_senders(&next, team.desc);
        status = launch(SHMEMI_KERNEL_ANNOUNCE, (shape){1, 2 * WARP},
                        (void *[]){&team.on_gpu, &turn, &args}, stream) ||
                 launch(SHMEMI_KERNEL_ALLTOALLV, grid, (void *[]){&team.on_gpu, &args}, stream) ||
                 launch_sync(team, part_of(turn, false, is_last), false, stream);
        turn.is_first = false;
    }
    return end(team, &turn, status, stream);
}

const shmemi_stream_collectives shmemi_collectives_on_streams = {sync,   empty,    standard_kernels,
                                                                 reduce, exchange, alltoallv};
