// A sum on a stream whose rows go to an epilogue; extensions/epilogues.h gives the contract.
#ifndef SHMEMI_ROW_SUMS_CUH
#define SHMEMI_ROW_SUMS_CUH

#include "reduce_kernels.cuh"

namespace shmemi
{

// What an epilogue has loaded for a row, if it has a member for that.
template <class Epilogue>
SHMEMI_FAST auto load_for(const Epilogue &epilogue, size_t row, int) -> decltype(epilogue.load(row))
{
    return epilogue.load(row);
}

template <class Epilogue> SHMEMI_FAST NothingLoaded load_for(const Epilogue &, size_t, long)
{
    return {};
}

template <class Epilogue, class T, class Loaded>
SHMEMI_FAST void run_epilogue(const Epilogue &epilogue, size_t row, const T *sums,
                              const Loaded &loaded)
{
    epilogue(row, sums, loaded);
    __syncthreads();
}

template <class Epilogue, class T>
SHMEMI_FAST void run_epilogue(const Epilogue &epilogue, size_t row, const T *sums, NothingLoaded)
{
    epilogue(row, sums);
    __syncthreads();
}

// A Work of flat.cuh and reduce_kernels.cuh.
template <class T, class Epilogue> struct SummingRows {
    static const bool reduces = true, has_epilogue = true;
    Epilogue epilogue;

    SHMEMI_FAST StandardReducer<T> adder()
    {
        StandardReducer<T> reducer;
        reducer.op = SHMEMI_SUM;
        return reducer;
    }
    __device__ __forceinline__ void run(const shmemi_flat_call &call, const shmemi_round &,
                                        const Moves &moves, bool, Crew crew) const
    {
        int ranks = team_in(call).members.size;
        fold_range<16 / sizeof(T), 8>(
            {ranks, 0, ranks, SHMEMI_TO_ALL}, adder(),
            [&](int rank) { return moves.sources[rank]; },
            [&](int rank) { return moves.dests[rank]; }, 0, moves.nbytes[0], crew.rank, crew.size);
    }

    // An attempt of keep_receiving(), with the packets of `Depth` ranks in flight.
    template <int Depth>
    SHMEMI_FAST const shmemi_packet *sum_packets(const Round &round, int ranks, Words words,
                                                 ulonglong2 *sums, unsigned &vector)
    {
#pragma unroll 1
        for (; vector < words.count / 2; vector += SHMEMI_LANE_THREADS) {
            uint64_t sum[2] = {};
            if (const shmemi_packet *late = combine_unit<2 * Depth, 2>(
                    round, adder(), ranks, ranks, words.first + 2 * vector, sizeof sum, sum))
                return late;
            sums[vector] = {sum[0], sum[1]};
        }
        return nullptr;
    }
    // Every warp pays for each instruction here, so the usual sizes of a team have code of their
    // own.
    __device__ __forceinline__ bool receive(const shmemi_flat_call &call, const Round &round,
                                            int lane, const Blocks &, Words words,
                                            unsigned patience) const
    {
        extern __shared__ ulonglong2 shmemi_row_sums[];
        if (words.count == 0)
            return true;
        const unsigned row = lane >> lanes_per_row_log2(call);
        const auto loaded = load_for(epilogue, row, 0);
        if (!__syncthreads_and(keep_receiving(round, patience, threadIdx.x, [&](unsigned &index) {
                const int ranks = round.team().members.size;
                return ranks == 2   ? sum_packets<2>(round, 2, words, shmemi_row_sums, index)
                       : ranks == 4 ? sum_packets<4>(round, 4, words, shmemi_row_sums, index)
                       : ranks == 8 ? sum_packets<8>(round, 8, words, shmemi_row_sums, index)
                                    : sum_packets<3>(round, ranks, words, shmemi_row_sums, index);
            })))
            return false;
        if (patience == without_spinning)
            admit_next_kernel();
        run_epilogue(epilogue, row, (const T *)shmemi_row_sums, loaded);
        return true;
    }
};

template <class T, class Epilogue>
SHMEMI_FAST auto load_ahead(const SummingRows<T, Epilogue> &work, const shmemi_flat_call &call,
                            shmemi_range range) -> decltype(load_for(work.epilogue, 0, 0))
{
    return load_for(work.epilogue, range.first / call.row_bytes, 0);
}

// Their sums are in global memory.
template <class T, class Epilogue, class Loaded>
SHMEMI_FAST void finish_rows(const SummingRows<T, Epilogue> &work, const shmemi_flat_call &call,
                             shmemi_range range, const char *sums, Loaded next)
{
    size_t row = range.first / call.row_bytes;
#pragma unroll 1
    for (size_t at = 0; at < range.count; at += call.row_bytes, row++) {
        const Loaded loaded = next;
        if (at + call.row_bytes < range.count)
            next = load_for(work.epilogue, row + 1, 0);
        run_epilogue(work.epilogue, row, (const T *)as_global(sums + at), loaded);
    }
}

// The epilogue alone, where a sum has gone another way into dest.
template <class Work>
static __global__ void SHMEMI_LANE_BOUNDS rows_kernel(const __grid_constant__ shmemi_flat_call call,
                                                      const __grid_constant__ Work work)
{
    begin_turn(&call.desc, call.turn);
#pragma unroll 1
    for (size_t at = blockIdx.x * (size_t)call.row_bytes; at < call.nbytes;
         at += gridDim.x * (size_t)call.row_bytes)
        finish_rows(work, call, {at, call.row_bytes}, call.dest + at,
                    load_ahead(work, call, {at, call.row_bytes}));
    end_turn(&call.desc, call.turn);
}

} // namespace shmemi

#endif
