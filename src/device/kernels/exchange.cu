// The kernels of a team's syncs on a stream, and of its exchanges of equal blocks.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/args.h"
#include "device/kernels/kernels.h"

#include <shmem/device/reduce_kernels.cuh>

namespace shmemi
{
namespace
{

__global__ void sync_kernel(const shmemi_team_desc *desc, shmemi_turn turn, bool complete)
{
    begin_turn(desc, turn);
    if (complete)
        quiet_together<Warp>(SHMEMI_ON_STREAM);
    sync_team<Warp>(SHMEMI_ON_STREAM, desc, turn.digest);
    end_turn(desc, turn);
}

__global__ void empty_kernel(const shmemi_team_desc *desc, shmemi_turn turn)
{
    begin_turn(desc, turn);
    count_empty_call<Thread>(desc);
    end_turn(desc, turn);
}

__global__ void stage_kernel(const shmemi_team_desc *desc, shmemi_turn turn, shmemi_stage_args args)
{
    begin_turn(desc, turn);
    move_by_host(SHMEMI_ON_STREAM, args.inwards ? SHMEMI_RING_PUT : SHMEMI_RING_GET, args.area,
                 args.pageable, args.nbytes, state().my_pe);
    end_turn(desc, turn);
}

// Loads each vector once, and stores it to every dest that wants it.
SHMEMI_FAST void spread(const char *source, size_t nbytes, const Moves &moves, int ranks,
                        bool is_aligned, Crew crew)
{
    const int depth = 4;
    const size_t stride = 16 * (size_t)crew.size, whole = is_aligned ? nbytes / 16 * 16 : 0;
#pragma unroll 1
    for (size_t at = 16 * crew.rank; at < whole; at += depth * stride) {
        uint4 loaded[depth];
#pragma unroll
        for (int k = 0; k < depth; k++)
            if (at + k * stride < whole)
                loaded[k] = *(const uint4 *)as_global(source + at + k * stride);
#pragma unroll 1
        for (int rank = 0; rank < ranks; rank++)
#pragma unroll
            for (int k = 0; k < depth; k++)
                if (moves.nbytes[rank] && at + k * stride < whole)
                    *(uint4 *)as_global(moves.dests[rank] + at + k * stride) = loaded[k];
    }
#pragma unroll 1
    for (int rank = 0; rank < ranks && whole < nbytes; rank++)
        if (moves.nbytes[rank])
            copy_ragged<OwnSource>(moves.dests[rank] + whole, source + whole, nbytes - whole,
                                   crew.rank, crew.size);
}

// A Work of flat.cuh.
struct Copying {
    static const bool reduces = false, has_epilogue = false;

    __device__ __forceinline__ void run(const shmemi_flat_call &call, const shmemi_round &round,
                                        const Moves &moves, bool is_aligned, Crew crew) const
    {
        int ranks = team_in(call).members.size;
        bool from_all = shmemi_dest_has_blocks(call.kind);
        if (!shmemi_spreads(&call, &round))
            return copy_moves(moves, from_all ? 0 : call.root, from_all ? ranks : 1, crew);
        shmemi_access read = shmemi_read_for(&call, &round, 0);
        const char *source = moves.sources[read.rank];
        spread(source, read.nbytes, moves, ranks, is_aligned && (uintptr_t)source % 16 == 0, crew);
    }
    __device__ __forceinline__ bool receive(const shmemi_flat_call &, const Round &round, int,
                                            const Blocks &blocks, Words words,
                                            unsigned patience) const
    {
        return __syncthreads_and(keep_receiving(round, patience, threadIdx.x, [&](unsigned &index) {
            return receive_round<2>(round, blocks, words, blockDim.x, index);
        }));
    }
};

// The rest serve teams that are not mapped, and strided blocks.

SHMEMI_FAST uint64_t next_epoch(const shmemi_team_desc *desc, int lane, uint32_t digest)
{
    return shmemi_ready_value(++desc->lane_syncs[lane].syncs, in_sequence(desc, digest));
}

// A dissemination that also finds out whether all have made the same offer. A peer can be one sync
// ahead, so each round has two places for them.
__global__ void agree_kernel(const shmemi_team_desc *desc, shmemi_turn turn,
                             const __grid_constant__ shmemi_stream_exchange exchange)
{
    begin_turn(desc, turn);
    const shmemi_level &team = desc->levels[SHMEMI_WHOLE_TEAM];
    uint64_t epoch = next_epoch(desc, 0, turn.digest), *arrivals = desc->lane_syncs->arrivals;
    shmemi_offer common = exchange.offer;
    for (int round = 0; round < shmemi_round_count(team.members.size); round++) {
        shmemi_offer *place = &desc->offers[2 * round + desc->lane_syncs->syncs % 2];
        notify_with(SHMEMI_ON_STREAM, place, common, &arrivals[round], epoch,
                    neighbour(team, 1 << round));
        await_agreement(SHMEMI_ON_STREAM, &arrivals[round], epoch, neighbour(team, -(1 << round)));
        common = shmemi_common_offer(common, *place);
    }
    desc->head->are_symmetric = common.source != SHMEMI_NO_OFFER;
}

SHMEMI_FAST void sync_lane(const shmemi_team_desc *desc, int lane, uint32_t digest)
{
    __syncthreads();
    if (threadIdx.x == 0)
        disseminate(SHMEMI_ON_STREAM, desc, desc->lane_syncs[lane].arrivals,
                    next_epoch(desc, lane, digest));
    __syncthreads();
}

// Each block starts at another peer, so that all links are busy.
SHMEMI_RARE void run_phase(const shmemi_team_desc *desc, const shmemi_exchange_args &args,
                           int phase, Part part)
{
    int count = shmemi_get_count(desc, &args, phase);
    for (int i = 0; i < count; i++) {
        shmemi_pull get = shmemi_get_of(desc, &args, phase, (i + part.index) % count);
        if (get.nbytes && args.block.rows > 1)
            run_get<Deep<Block>, true>(SHMEMI_ON_STREAM, desc, args, get, part);
        else if (get.nbytes)
            run_get<Deep<Block>, false>(SHMEMI_ON_STREAM, desc, args, get, part);
    }
    if (!desc->flat)
        quiet_together<Block>(SHMEMI_ON_STREAM);
}

// On symmetric buffers, after a sync.
SHMEMI_RARE void run_exchange(const shmemi_team_desc *desc, const shmemi_exchange_args &args,
                              int lane, uint32_t digest)
{
    if (args.algorithm == SHMEMI_ALGO_TREE)
        return broadcast_by_tree<Block>(SHMEMI_ON_STREAM, desc, args.block.dest, args.block.source,
                                        args.block.width, args.root, lane, digest);
    for (int phase = 0; phase < SHMEMI_EXCHANGE_PHASES; phase++) {
        if (shmemi_get_count(desc, &args, phase) == 0)
            continue;
        run_phase(desc, args, phase, {0, 1});
        sync_lane(desc, lane, digest);
    }
}

SHMEMI_RARE void stage_piece(const shmemi_team_desc *desc, const shmemi_stream_exchange &exchange,
                             const shmemi_exchange_args &staged, size_t first, bool inwards)
{
    int blocks = shmemi_staged_blocks(&exchange.args, &desc->levels[SHMEMI_WHOLE_TEAM], inwards);
    bool is_pageable = inwards ? exchange.source_is_pageable : exchange.dest_is_pageable;
    __syncthreads();
    for (int block = 0; block < blocks; block++) {
        shmemi_copy copy = shmemi_staging_copy(&exchange.args, &staged, first, block, inwards);
        if (!is_pageable && copy.rows > 1)
            copy_rows<OwnSource>(copy, threadIdx.x, blockDim.x);
        else if (!is_pageable)
            copy_ragged<OwnSource>(copy.dest, copy.source, copy.width, threadIdx.x, blockDim.x);
        for (size_t row = threadIdx.x; is_pageable && row < copy.rows; row += blockDim.x) {
            const char *from = copy.source + row * copy.source_pitch,
                       *to = copy.dest + row * copy.dest_pitch;
            move_by_host(SHMEMI_ON_STREAM, inwards ? SHMEMI_RING_PUT : SHMEMI_RING_GET,
                         inwards ? to : from, inwards ? from : to, copy.width, state().my_pe);
        }
    }
    __syncthreads();
}

__global__ void __launch_bounds__(1024, 1)
    exchange_kernel(const shmemi_team_desc *desc, shmemi_turn turn,
                    const __grid_constant__ shmemi_stream_exchange exchange)
{
    await_previous_kernel();
    const shmemi_exchange_args &args = exchange.args;
    const int ranks = shmemi_size_of(desc);
    const size_t nbytes = args.block.rows * args.block.width, piece = exchange.piece;
    const bool is_staged = !desc->head->are_symmetric;
    if (!is_staged && !exchange.is_large && blockIdx.x == 0)
        run_exchange(desc, args, 0, turn.digest);
    if (is_staged && piece == 0)
        fault(SHMEMI_ON_STREAM, SHMEMI_FAULT_SMALL_AREA, ranks);
    // Lane after lane, as in reduce_by_steps().
    for (int lane = blockIdx.x; is_staged && lane < desc->lanes; lane += gridDim.x) {
        for (size_t index = lane; index * piece < nbytes; index += desc->lanes) {
            shmemi_range range = shmemi_part(nbytes, piece, index);
            const shmemi_exchange_args staged = shmemi_staged_args(
                &args, ranks, desc->buffers + 2 * lane * desc->chunk_bytes, piece, range.count);
            stage_piece(desc, exchange, staged, range.first, true);
            sync_lane(desc, lane, turn.digest);
            run_exchange(desc, staged, lane, turn.digest);
            stage_piece(desc, exchange, staged, range.first, false);
        }
    }
    end_turn(desc, turn);
}

// It waits for no peer's kernel.
__global__ void __launch_bounds__(1024, 1)
    gets_kernel(const shmemi_team_desc *desc, const __grid_constant__ shmemi_exchange_args args,
                int phase)
{
    await_previous_kernel();
    if (desc->head->are_symmetric)
        run_phase(desc, args, phase, {blockIdx.x, gridDim.x});
}

} // namespace
} // namespace shmemi

void shmemi_list_exchange_kernels(const void **symbols)
{
    using namespace shmemi;
    symbols[SHMEMI_KERNEL_TEAM_SYNC] = (const void *)sync_kernel;
    symbols[SHMEMI_KERNEL_EMPTY] = (const void *)empty_kernel;
    symbols[SHMEMI_KERNEL_STAGE] = (const void *)stage_kernel;
    symbols[SHMEMI_KERNEL_AGREE] = (const void *)agree_kernel;
    symbols[SHMEMI_KERNEL_EXCHANGE] = (const void *)exchange_kernel;
    symbols[SHMEMI_KERNEL_GETS] = (const void *)gets_kernel;
    symbols += SHMEMI_KERNEL_OF(SHMEMI_COPYING, 0);
    symbols[SHMEMI_BY_PACKETS] = (const void *)packets_kernel<Copying>;
    symbols[SHMEMI_BY_LANES] = (const void *)lanes_kernel<Copying>;
    symbols[SHMEMI_BY_GRID] = (const void *)grid_kernel<Copying>;
}
