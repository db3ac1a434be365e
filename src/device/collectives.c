/* Which kernels a collective on a stream takes. A small one is one block. A large one is a grid
 * between two syncs: that grid waits for no peer's kernel, so it need not be resident. */
#include "device/launch.h"

#include "common/basics.h"

#define MOST_FOR_ONE_BLOCK (32 * SHMEMI_KIB)
#define GRID_THREADS 256
#define GRID_BYTES_PER_BLOCK (32 * SHMEMI_KIB)
/* Blocks that get from the network do wait, for the host, and few keep it busy. */
#define NETWORK_BLOCKS 8

static shape grid_for(size_t nbytes, size_t per_block, bool flat)
{
    size_t most = flat ? 64 * (size_t)shmemi_bound.multiprocessors : NETWORK_BLOCKS;
    return (shape){shmemi_min(nbytes / per_block + 1, most), GRID_THREADS};
}

/* Each thread has one vector in flight per peer, so there are many. */
static shape grid_for_slice(const shmemi_reduce_job *job, int ranks, size_t item_size)
{
    return grid_for(job->count * item_size / ranks, GRID_THREADS * 16, true);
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
    return shmemi_launch_on_stream(shmemi_bound.collectives.sync, (shape){1, WARP},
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
                  shmemi_launch_on_stream(shmemi_bound.collectives.empty, (shape){1, 1},
                                          (void *[]){&team.on_gpu, &turn}, stream);
    return end(team, &turn, failed, stream);
}

static shmemi_reduce_kernels standard_kernels(int kind)
{
    return shmemi_bound.collectives.reductions[8 + kind];
}

/* A user's kernel may have been compiled for a GPU that cannot await the one before it. */
static shmemi_status launch_users(CUfunction kernel, shape grid, void **arguments, CUstream stream)
{
    gpu_visit visit = shmemi_enter_gpu();
    shmemi_status status = shmemi_launch(kernel, grid, arguments, stream, false);
    shmemi_leave_context(visit);
    return status;
}

static shmemi_status reduce(shmemi_gpu_team team, shmemi_reduce_job job,
                            const shmemi_reduce_kernels *kernels, bool is_users, void *stream)
{
    __typeof__(launch_users) *launch = is_users ? launch_users : shmemi_launch_on_stream;
    size_t nbytes = job.count * kernels->item_size;
    shmemi_turn turn;
    if (shmemi_turn_begin(team.slot, team.digest, stream, &turn) != SHMEMI_OK)
        return SHMEMI_FAILED;
    void *arguments[] = {&job, kernels->reducer, &turn, &(shmemi_claim){0}};
    job.view = team.on_gpu;
    job.digest = team.digest;
    if (job.algorithm == SHMEMI_BY_SLICES && nbytes > MOST_FOR_ONE_BLOCK) {
        shape grid = grid_for_slice(&job, team.view->levels[SHMEMI_WHOLE_TEAM].members.size,
                                    kernels->item_size);
        /* Counting the blocks out saves a launch, but costs more than that for many. */
        turn = part_of(turn, false, grid.blocks <= 4 * (unsigned)shmemi_bound.multiprocessors);
        bool failed =
            launch_sync(team, part_of(turn, true, false), false, stream) ||
            launch(kernels->slices, grid, arguments, stream) ||
            (!turn.is_last && launch_sync(team, part_of(turn, false, true), false, stream));
        return end(team, &turn, failed, stream);
    }
    shape grid = shmemi_block_for(nbytes, SHMEMI_PACKET_DATA);
    if (job.algorithm >= SHMEMI_BY_DOUBLING)
        grid.blocks = shmemi_min((job.count - 1) / (team.view->chunk_bytes / kernels->sum_size) + 1,
                                 team.view->lanes);
    return end(team, &turn, launch(kernels->reduce, grid, arguments, stream), stream);
}

shmemi_status shmemi_launch_claimed_slice(shmemi_slice_job job, shmemi_claim claim, CUstream stream)
{
    shmemi_reduce_kernels kernels = standard_kernels(job.kind);
    shape grid = grid_for_slice(&job.reduction, job.ranks, kernels.item_size);
    /* Each block claims the job, and counts itself out. */
    grid.blocks = shmemi_min(grid.blocks, 8 * (size_t)shmemi_bound.multiprocessors);
    return shmemi_launch(kernels.slices, grid,
                         (void *[]){&job.reduction, &job.op, &(shmemi_turn){0}, &claim}, stream,
                         false);
}

shmemi_status shmemi_launch_refused_slices(shmemi_claim refused, CUstream stream)
{
    const shmemi_reduce_kernels *kernels = shmemi_bound.collectives.reductions;
    void *arguments[] = {&(shmemi_reduce_job){0}, &(shmemi_operator){0}, &(shmemi_turn){0},
                         &refused};
    for (size_t i = 0; i < SHMEMI_COUNT_OF(shmemi_bound.collectives.reductions); i++)
        if (kernels[i].slices &&
            shmemi_launch(kernels[i].slices, (shape){1, WARP}, arguments, stream, false))
            return SHMEMI_FAILED;
    return SHMEMI_OK;
}

static shmemi_status even(shmemi_gpu_team team, shmemi_even_job job, bool by_tree, void *stream)
{
    const shmemi_collective_kernels *kernels = &shmemi_bound.collectives;
    size_t nbytes = job.block.width * job.block.rows;
    shmemi_turn turn;
    if (shmemi_turn_begin(team.slot, team.digest, stream, &turn) != SHMEMI_OK)
        return SHMEMI_FAILED;
    void *arguments[] = {&team.on_gpu, &turn, &job};
    /* Swaps over the network share the team's buffers. */
    if (by_tree || nbytes * job.senders <= MOST_FOR_ONE_BLOCK ||
        (job.form == SHMEMI_BY_SWAPPING && !team.view->flat))
        return end(team, &turn,
                   shmemi_launch_on_stream(by_tree ? kernels->tree : kernels->even,
                                           shmemi_block_for(nbytes, 16), arguments, stream),
                   stream);
    turn = part_of(turn, false, false);
    bool failed = launch_sync(team, part_of(turn, true, false), false, stream) ||
                  shmemi_launch_on_stream(
                      kernels->even, grid_for(nbytes - 1, GRID_BYTES_PER_BLOCK, team.view->flat),
                      arguments, stream) ||
                  launch_sync(team, part_of(turn, false, true), false, stream);
    return end(team, &turn, failed, stream);
}

/* The counts are not known here, so the grid is for a dest that is evenly filled. */
static shmemi_status uneven(shmemi_gpu_team team, shmemi_uneven_job job, void *stream)
{
    const shmemi_collective_kernels *kernels = &shmemi_bound.collectives;
    shmemi_turn turn;
    bool failed = shmemi_turn_begin(team.slot, team.digest, stream, &turn);
    while (!failed && shmemi_next_senders(&job, team.view)) {
        shape grid = grid_for(job.capacity / job.senders * job.element, GRID_BYTES_PER_BLOCK,
                              team.view->flat);
        grid.blocks = shmemi_min(grid.blocks, 4 * (size_t)shmemi_bound.multiprocessors);
        shmemi_uneven_job next = job;
        bool is_last = !shmemi_next_senders(&next, team.view);
        failed =
            shmemi_launch_on_stream(kernels->announce, (shape){1, 2 * WARP},
                                    (void *[]){&team.on_gpu, &turn, &job}, stream) ||
            shmemi_launch_on_stream(kernels->runs, grid, (void *[]){&team.on_gpu, &job}, stream) ||
            launch_sync(team, part_of(turn, false, is_last), false, stream);
        turn.is_first = false;
    }
    return end(team, &turn, failed, stream);
}

const shmemi_stream_collectives shmemi_collectives_on_streams = {sync,   empty, standard_kernels,
                                                                 reduce, even,  uneven};
