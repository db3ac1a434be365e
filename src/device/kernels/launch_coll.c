/* Which kernels a collective takes, and in which shapes. */
#include "device/kernels/launch_coll.h"

#include "common/basics.h"
#include "device/cuda/context.h"
#include "device/kernels/launch.h"
#include "device/kernels/turns.h"

#include <shmem/detail/walk.h>

#define GETS_THREADS 256
#define GETS_BYTES_PER_BLOCK (32 * SHMEMI_KIB)
/* Blocks that get from the network do wait, for the host, and few keep it busy. */
#define NETWORK_BLOCKS 8
/* A grid's block first looks up the buffers, so each thread has this many vectors to pay for that.
 */
#define GRID_VECTORS 16
/* A grid's most blocks for each multiprocessor. Many even out the last wave. Fewer are for blocks
 * that each pay an atomic, and for those that may find nothing to do. */
#define MANY_BLOCKS 64
#define CLAIMING_BLOCKS 8
#define UNEVEN_BLOCKS 4
#define LEAST_PATIENCE_TICKS 20
/* Kernels see ticks in steps of two, so less could be over at once. */
#define CROWDED_PATIENCE_TICKS 2

/* The kernels of one call. */
typedef struct {
    shmemi_gpu_team team;
    shmemi_turn turn;
    void *stream;
    shmemi_status status;
} series;

static series begin(shmemi_gpu_team team, void *stream)
{
    series run = {team, .stream = stream};
    run.status = shmemi_turn_begin(team.slot, team.digest, stream, &run.turn);
    return run;
}

/* The arguments may point to the series' turn. */
static void add(series *run, CUfunction function, shape grid, void **arguments, bool is_last,
                bool overlap)
{
    run->turn.is_last = is_last;
    run->status =
        run->status || shmemi_launch_shaped(function, grid, arguments, run->stream, overlap);
    run->turn.is_first = false;
}

/* A kernel that takes a flat call and its reducer. */
static void add_flat(series *run, CUfunction function, shape grid, shmemi_flat_call *call,
                     const shmemi_reduce_kernels *kernels, bool is_last)
{
    call->turn = run->turn;
    call->turn.is_last = is_last;
    add(run, function, grid, (void *[]){call, kernels->reducer}, is_last, !kernels->are_users);
}

/* A kernel that takes the descriptor, the turn and up to two more. */
static void add_own(series *run, shmemi_kernel kernel, shape grid, void *first, void *second,
                    bool is_last)
{
    add(run, shmemi_kernel_function(kernel), grid,
        (void *[]){&run->team.on_gpu, &run->turn, first, second}, is_last, true);
}

static void add_sync(series *run, bool complete, bool is_last)
{
    add_own(run, SHMEMI_KERNEL_TEAM_SYNC, (shape){1, WARP, 0}, &complete, NULL, is_last);
}

static shmemi_status end(const series *run)
{
    return run->status || shmemi_turn_end(run->team.slot, &run->turn, run->stream);
}

static shmemi_status sync(shmemi_gpu_team team, bool complete, void *stream)
{
    series run = begin(team, stream);
    add_sync(&run, complete, true);
    return end(&run);
}

static shmemi_status empty(shmemi_gpu_team team, void *stream)
{
    series run = begin(team, stream);
    add_own(&run, SHMEMI_KERNEL_EMPTY, (shape){1, 1, 0}, NULL, NULL, true);
    return end(&run);
}

static shmemi_reduce_kernels kernels_of(int family)
{
    shmemi_kernel first = SHMEMI_KERNEL_OF(family, 0);
    return (shmemi_reduce_kernels){.packets = shmemi_kernel_function(first + SHMEMI_BY_PACKETS),
                                   .lanes = shmemi_kernel_function(first + SHMEMI_BY_LANES),
                                   .rows = shmemi_kernel_function(first + SHMEMI_BY_ROWS),
                                   .grid = shmemi_kernel_function(first + SHMEMI_BY_GRID),
                                   .steps = shmemi_kernel_function(first + SHMEMI_BY_STEPS)};
}

/* Without MPS, each PE has the whole GPU during its turn. */
static unsigned sharers_of(shmemi_gpu_team team)
{
    return shmemi_cuda.under_mps ? team.sharers : 1;
}

/* A block runs several lanes where the GPU has no room for one each. */
static unsigned blocks_for(shmemi_gpu_team team, int lanes, unsigned per_multiprocessor)
{
    return shmemi_min(
        lanes, shmemi_max(1, per_multiprocessor * shmemi_cuda.multiprocessors / sharers_of(team)));
}

/* Blocks that walk through steps cannot leave, as those of lanes.cuh do. So on a shared GPU they
 * are one. */
static unsigned blocks_for_steps(shmemi_gpu_team team, size_t chunks)
{
    return sharers_of(team) > 1 ? 1 : shmemi_min(chunks, team.desc->lanes);
}

/* An heir works alone, so blocks first wait some twenty times as long as it would take. But if
 * those of the other PEs on this GPU can hold most of it, they are likely why a PE is late. */
static unsigned patience_for(shmemi_gpu_team team, unsigned waiting_blocks, size_t nbytes)
{
    bool crowd =
        2 * (sharers_of(team) - 1) * waiting_blocks > (unsigned)shmemi_cuda.multiprocessors;
    size_t ticks = crowd ? CROWDED_PATIENCE_TICKS + nbytes / (8 * SHMEMI_MIB)
                         : LEAST_PATIENCE_TICKS + nbytes / SHMEMI_MIB;
    return shmemi_min(ticks, INT32_MAX);
}

static void add_lanes(series *run, CUfunction function, size_t threads, unsigned shared_bytes,
                      shmemi_flat_call *call, const shmemi_reduce_kernels *kernels, bool is_last)
{
    /* Each peer has a thread, and an epilogue a whole block. */
    threads =
        call->row_bytes ? SHMEMI_LANE_THREADS : shmemi_max(threads, shmemi_size_of(&call->desc));
    threads = shmemi_min(shmemi_round_up(threads, WARP), SHMEMI_LANE_THREADS);
    shape grid = {blocks_for(run->team, call->lanes, SHMEMI_LANE_THREADS / threads), threads,
                  shared_bytes};
    call->patience = patience_for(run->team, call->syncs_first ? 0 : grid.blocks,
                                  call->nbytes * shmemi_size_of(&call->desc));
    add_flat(run, function, grid, call, kernels, is_last);
}

/* Pageable buffers go through the work area, which has room for both. */
static shmemi_status packets(shmemi_gpu_team team, shmemi_flat_call *call,
                             const shmemi_reduce_kernels *kernels, void *stream)
{
    size_t all = call->nbytes * shmemi_size_of(team.desc);
    shmemi_stage_args in = {team.desc->buffers, (char *)call->source,
                            shmemi_source_has_blocks(call->kind) ? all : call->nbytes, true};
    shmemi_stage_args out = {in.area + shmemi_round_up(all, SHMEMI_VECTOR), call->dest,
                             shmemi_dest_has_blocks(call->kind) ? all : call->nbytes, false};
    bool stages_dest = call->reaches.dest == SHMEMI_HOST_ONLY;
    series run = begin(team, stream);
    if (call->reaches.source == SHMEMI_HOST_ONLY) {
        add_own(&run, SHMEMI_KERNEL_STAGE, (shape){1, 1, 0}, &in, NULL, false);
        call->source = in.area;
    }
    if (stages_dest)
        call->dest = out.area;
    add_lanes(&run, kernels->packets,
              call->whole.nbytes / SHMEMI_PACKET_DATA * shmemi_size_of(team.desc), call->row_bytes,
              call, kernels, !stages_dest);
    if (stages_dest)
        add_own(&run, SHMEMI_KERNEL_STAGE, (shape){1, 1, 0}, &out, NULL, true);
    return end(&run);
}

/* Cuts the call for it, too. */
static shape grid_for(shmemi_flat_call *call, size_t item_size, size_t per_multiprocessor)
{
    call->whole =
        shmemi_cut_of(call, call->nbytes, SHMEMI_LINE % item_size ? item_size : SHMEMI_LINE);
    size_t vectors = call->whole.slice / SHMEMI_VECTOR * shmemi_size_of(&call->desc);
    return (shape){shmemi_min(vectors / GRID_VECTORS / SHMEMI_LANE_THREADS + 1,
                              per_multiprocessor * shmemi_cuda.multiprocessors),
                   SHMEMI_LANE_THREADS, 0};
}

static shmemi_status lanes(shmemi_gpu_team team, shmemi_flat_call *call,
                           const shmemi_reduce_kernels *kernels, void *stream)
{
    series run = begin(team, stream);
    if (call->syncs_first)
        add_sync(&run, false, false);
    /* A thread reduces a vector of every rank, but copies those of one. */
    size_t moves = shmemi_dest_has_blocks(call->kind) || call->offer.source == SHMEMI_STAGED ||
                           call->offer.dest == SHMEMI_STAGED
                       ? shmemi_size_of(team.desc)
                       : 1;
    add_lanes(&run, kernels->lanes,
              moves * shmemi_round_up(call->whole.slice / SHMEMI_VECTOR, WARP), 0, call, kernels,
              !call->is_large);
    if (!call->is_large)
        return end(&run);
    if (call->offer.source != SHMEMI_STAGED && call->offer.dest != SHMEMI_STAGED) {
        shape grid = grid_for(call, kernels->item_size, MANY_BLOCKS);
        add(&run, kernels->grid, grid, (void *[]){call, kernels->reducer, &(shmemi_claim){0}},
            false, !kernels->are_users);
    }
    add_sync(&run, false, true);
    return end(&run);
}

static shmemi_status rows(shmemi_gpu_team team, shmemi_flat_call *call,
                          const shmemi_reduce_kernels *kernels, void *stream)
{
    shape grid = {shmemi_min(call->nbytes / call->row_bytes,
                             MANY_BLOCKS * (size_t)shmemi_cuda.multiprocessors),
                  SHMEMI_LANE_THREADS, 0};
    series run = begin(team, stream);
    add_flat(&run, kernels->rows, grid, call, kernels, true);
    return end(&run);
}

shmemi_status shmemi_launch_claimed_reduction(shmemi_flat_args args, shmemi_claim claim,
                                              CUstream stream)
{
    /* Each block claims the work, and counts itself out. */
    shape grid = grid_for(&args.call, 1, CLAIMING_BLOCKS);
    int dtype = args.operation.dtype;
    int family = args.widens ? SHMEMI_WIDENING(dtype) : SHMEMI_REDUCING(dtype);
    return shmemi_launch_here(kernels_of(family).grid, grid,
                              (void *[]){&args.call, &args.operation, &claim}, stream, false);
}

shmemi_status shmemi_launch_refused_reductions(shmemi_claim refused, CUstream stream)
{
    void *arguments[] = {&(shmemi_flat_call){0}, &(shmemi_operation){0}, &refused};
    for (int family = SHMEMI_REDUCING(1); family < SHMEMI_FAMILIES; family++) {
        CUfunction function = kernels_of(family).grid;
        if (function && shmemi_launch_here(function, (shape){1, WARP, 0}, arguments, stream, false))
            return SHMEMI_FAILED;
    }
    return SHMEMI_OK;
}

static shmemi_status steps(shmemi_gpu_team team, shmemi_reduce_args *args, shmemi_reaches reaches,
                           const shmemi_reduce_kernels *kernels, void *stream)
{
    shmemi_chunk chunk = shmemi_chunk_for(args, kernels->accumulator_size);
    size_t count = chunk.has_blocks ? args->kept.count : args->count;
    shape grid = shmemi_block_for(args->count * kernels->item_size, SHMEMI_VECTOR);
    grid.blocks =
        blocks_for_steps(team, (count - 1) / shmemi_chunking_of(team.desc, &chunk).most + 1);
    args->desc = team.on_gpu;
    args->digest = team.digest;
    series run = begin(team, stream);
    add(&run, kernels->steps, grid, (void *[]){args, kernels->reducer, &run.turn, &reaches}, true,
        !kernels->are_users);
    return end(&run);
}

static shape shape_of_gets(size_t nbytes, bool are_mapped, size_t per_multiprocessor)
{
    size_t most = are_mapped ? per_multiprocessor * shmemi_cuda.multiprocessors : NETWORK_BLOCKS;
    return (shape){shmemi_min((shmemi_max(nbytes, 1) - 1) / GETS_BYTES_PER_BLOCK + 1, most),
                   GETS_THREADS, 0};
}

static shmemi_status exchange(shmemi_gpu_team team, shmemi_stream_exchange *given, void *stream)
{
    size_t nbytes = given->args.block.width * given->args.block.rows;
    shape grid = shmemi_block_for(nbytes, SHMEMI_VECTOR);
    grid.blocks = blocks_for_steps(team, given->piece ? (nbytes - 1) / given->piece + 1 : 1);
    int last = SHMEMI_EXCHANGE_PHASES - 1;
    while (shmemi_get_count(team.desc, &given->args, last) == 0)
        last--;
    series run = begin(team, stream);
    add_own(&run, SHMEMI_KERNEL_AGREE, (shape){1, 1, 0}, given, NULL, false);
    add_own(&run, SHMEMI_KERNEL_EXCHANGE, grid, given, NULL, !given->is_large);
    for (int phase = 0; given->is_large && phase <= last; phase++) {
        if (shmemi_get_count(team.desc, &given->args, phase) == 0)
            continue;
        bool are_mapped =
            team.desc->flat || phase == SHMEMI_FROM_ROOT || phase == SHMEMI_WITHIN_DOMAINS;
        add(&run, shmemi_kernel_function(SHMEMI_KERNEL_GETS),
            shape_of_gets(nbytes, are_mapped, MANY_BLOCKS),
            (void *[]){&team.on_gpu, &given->args, &phase}, false, true);
        add_sync(&run, false, phase == last);
    }
    return end(&run);
}

/* The counts are not known here, so the grid is for a dest that is evenly filled. */
static shmemi_status alltoallv(shmemi_gpu_team team, shmemi_alltoallv_args *args, void *stream)
{
    series run = begin(team, stream);
    while (shmemi_next_senders(args, team.desc)) {
        shape grid = shape_of_gets(args->capacity / args->senders * args->element, team.desc->flat,
                                   UNEVEN_BLOCKS);
        if (args->sends_privately)
            grid.blocks = shmemi_max(grid.blocks, team.desc->pair_lanes);
        /* The first kernel has waited for late PEs. */
        unsigned patience =
            patience_for(team, 0, shmemi_min(args->capacity * args->element, SHMEMI_GIB));
        shmemi_alltoallv_args next = *args;
        add_own(&run, SHMEMI_KERNEL_ANNOUNCE, (shape){1, 2 * WARP, 0}, args, NULL, false);
        add(&run, shmemi_kernel_function(SHMEMI_KERNEL_ALLTOALLV), grid,
            (void *[]){&team.on_gpu, args, &patience}, false, true);
        add_sync(&run, false, !shmemi_next_senders(&next, team.desc));
    }
    return end(&run);
}

static shmemi_status messages(shmemi_gpu_team team, shmemi_stream_messages *args, void *stream)
{
    size_t nbytes = 0;
    for (int i = 0; i < args->count; i++) {
        nbytes += args->messages[i].nbytes;
        args->lanes =
            (int)shmemi_max(args->lanes, shmemi_message_lanes(team.desc, args->messages[i].nbytes));
    }
    shape grid = {blocks_for(team, args->lanes, 1), SHMEMI_LANE_THREADS, 0};
    unsigned patience = patience_for(team, grid.blocks, nbytes);
    series run = begin(team, stream);
    add_own(&run, SHMEMI_KERNEL_MESSAGES, grid, args, &patience, true);
    return end(&run);
}

const shmemi_stream_collectives shmemi_collectives_on_streams = {
    kernels_of, sync, empty, packets, lanes, rows, steps, exchange, alltoallv, messages};
