// The kernels of a reduction on a stream, for the library's reducers and for users'.
#ifndef SHMEMI_REDUCE_KERNELS_CUH
#define SHMEMI_REDUCE_KERNELS_CUH

#include "flat.cuh"
#include "reduce_steps.cuh"
#include "rounds.cuh"

namespace shmemi
{

// A Work of flat.cuh. It also has receive(), which ends a lane's part of a round of packets.
template <class Reducer> struct Reducing {
    static const bool reduces = true, has_epilogue = false;
    Reducer reducer;

    __device__ __forceinline__ void run(const shmemi_flat_call &call, const shmemi_round &,
                                        const Moves &moves, bool, Crew crew) const
    {
        typedef typename Reducer::Item Item;
        const int count = 16 % sizeof(Item) != 0 ? 1 : 16 / sizeof(Item);
        const Fold fold = fold_for(team_in(call), call.mode, call.root);
        auto source_of = [&](int rank) { return moves.sources[rank]; };
        auto dest_of = [&](int rank) { return moves.dests[rank]; };
        const size_t nbytes = moves.nbytes[0], whole = nbytes - nbytes % (count * sizeof(Item));
        if (__builtin_expect(is_usual(reducer) & (call.mode < SHMEMI_INSCAN), true))
            fold_range<count, 8>({fold.ranks, fold.first_receiver, fold.receivers, SHMEMI_TO_ALL},
                                 as_usual(reducer), source_of, dest_of, 0, whole, crew.rank,
                                 crew.size);
        else
            fold_range<count, 4>(fold, reducer, source_of, dest_of, 0, whole, crew.rank, crew.size);
        if (__builtin_expect(whole < nbytes, false))
            fold_range<1, 2>(fold, reducer, source_of, dest_of, whole, nbytes, crew.rank,
                             crew.size);
    }
    __device__ __forceinline__ bool receive(const shmemi_flat_call &call, const Round &round, int,
                                            const Blocks &blocks, Words words,
                                            unsigned patience) const
    {
        const bool gets_result = shmemi_gets_result(&call, team_in(call).rank);
        auto store = [&](unsigned at, unsigned left, uint64_t data) {
            if (gets_result)
                write_word(as_global(blocks.dest + at), left, data);
        };
        return __syncthreads_and(keep_receiving(round, patience, threadIdx.x, [&](unsigned &index) {
            return __builtin_expect(is_usual(reducer), true)
                       ? combine_round<8>(round, as_usual(reducer), call.mode, blocks.nbytes, words,
                                          blockDim.x, index, store)
                       : combine_round<4>(round, reducer, call.mode, blocks.nbytes, words,
                                          blockDim.x, index, store);
        }));
    }
};

// In a round of packets, a row's lanes are a power of two.
SHMEMI_FAST unsigned lanes_per_row_log2(const shmemi_flat_call &call)
{
    return __clz((int)call.whole.nbytes) - __clz((int)call.row_bytes);
}

// Each lane sends and receives a range of every block's words. Its progress is whether it has sent.
// With an epilogue, the last lane of a row receives all of it.
template <class Work>
SHMEMI_FAST bool run_packet_lane(const shmemi_flat_call &call, const Work &work, int lane,
                                 unsigned &progress, unsigned patience, uint32_t claimed)
{
    const NextRound next(SHMEMI_ON_STREAM, &call.desc, call.turn.digest);
    const Blocks blocks = blocks_of(call.kind, call.dest, call.source, call.nbytes, call.root);
    const unsigned all = (blocks.nbytes + 7) / 8, each = call.whole.nbytes / 8;
    const Words sent(lane * each, ::min(each, all - lane * each));
    const unsigned row = call.row_bytes / 8, end = sent.first + sent.count;
    const bool ends_row = (lane + 1) % (1u << lanes_per_row_log2(call)) == 0;
    const Words words = !Work::has_epilogue ? sent : Words(end - row, ends_row ? row : 0);
    if (progress == 0) {
        progress = 1;
        send_near<1>(next, blocks, sent, threadIdx.x, blockDim.x);
        if (patience != without_spinning)
            send_far(next.round(), blocks, threadIdx.x, blockDim.x);
    }
    check_turn(claimed);
    __syncthreads();
    const Round round = next.round();
    bool wipes = is_due_for_wiping(round.flag) && words.count > 0;
    if ((wipes && patience == without_spinning) ||
        !work.receive(call, round, lane, blocks, words, patience))
        return false;
    if (wipes) {
        wipe_places(&call.desc, round.places(0), words.first, lane + 1 < call.lanes ? end : ~0u,
                    threadIdx.x, blockDim.x);
        __syncthreads();
    }
    return true;
}

template <class Work>
SHMEMI_RARE void finish_packet_lanes(const shmemi_flat_call *given, const Work *work,
                                     unsigned begun)
{
    const shmemi_flat_call &call = in_shared_memory(given);
    const Work own = *work;
    run_lanes(
        &call.desc, &call.desc.head->packet_rounds, call.lanes, call.patience,
        [&](int lane, unsigned &progress, unsigned patience) {
            return run_packet_lane(call, own, lane, progress, ::min(patience, without_spinning - 1),
                                   0);
        },
        begun);
}

// As in lanes_kernel, the usual call has code of its own. The count of rounds moves on only when
// all blocks have ended, and so have read it.
template <class Work>
static __global__ void SHMEMI_LANE_BOUNDS
packets_kernel(const __grid_constant__ shmemi_flat_call call, const __grid_constant__ Work work)
{
    uint32_t claimed = claim_turn(&call.desc, call.turn);
    unsigned begun = 0;
    if (__builtin_expect(call.desc.flat & (call.lanes == gridDim.x), true) &&
        run_packet_lane(call, work, blockIdx.x, begun, without_spinning, claimed)) {
        count_exit(&call.desc.head->packet_rounds, gridDim.x);
    } else {
        check_turn(claimed);
        finish_packet_lanes(&call, &work, begun);
    }
    end_turn(&call.desc, call.turn);
}

// It has one block, or one for each lane.
template <class Reducer>
static __global__ void __launch_bounds__(1024, 1)
    steps_kernel(shmemi_reduce_args given, Reducer reducer, shmemi_turn turn,
                 shmemi_reaches reaches)
{
    const shmemi_reduce_args args = given;
    keep_in_memory(args);
    begin_turn(args.desc, turn);
    reduce_by_steps<Deep<Block>>(SHMEMI_ON_STREAM, args, reducer, reaches, args.desc->lanes,
                                 gridDim.x, blockIdx.x);
    end_turn(args.desc, turn);
}

} // namespace shmemi

#endif
