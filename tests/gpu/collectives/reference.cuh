// The serial reference: what each element of a trial's buffers must hold.
#ifndef TEST_REFERENCE_CUH
#define TEST_REFERENCE_CUH

#include "trial.cuh"

// In elements.
static __host__ __device__ size_t source_extent(const Trial &trial)
{
    switch (trial.shape) {
    case ALLTOALLS:
        return trial.count * trial.size * SOURCE_STRIDE;
    case ALLTOALL:
    case SCATTER:
    case ALLTOALLV:
    case SCATTERV:
    case REDUCE_SCATTER:
        return trial.count * trial.size;
    default:
        return trial.count;
    }
}

static __host__ __device__ size_t dest_extent(const Trial &trial)
{
    switch (trial.shape) {
    case ALLTOALLS:
        return trial.count * trial.size * DEST_STRIDE;
    case FCOLLECT:
    case ALLTOALL:
    case GATHER:
    case COLLECT:
    case ALLTOALLV:
    case GATHERV:
        return trial.count * trial.size;
    default:
        return trial.count;
    }
}

static __device__ Number input(const Trial &trial, int rank, size_t index)
{
    uint64_t seed = scramble((uint64_t)trial.salt << 32 | trial.replay);
    return number_from(trial.type, trial.op, scramble(seed + index * MOST_PES + rank));
}

// Over the first `ranks`, from left to right.
static __device__ Number fold(const Trial &trial, int ranks, size_t index)
{
    Number result = ranks ? input(trial, 0, index) : Number();
#pragma unroll 1
    for (int rank = 1; rank < ranks; rank++)
        result = combine(trial.type, trial.op, result, input(trial, rank, index));
    return result;
}

static __device__ Number reduced(const Trial &trial, size_t index)
{
    int ranks = trial.shape == INSCAN   ? trial.rank + 1
                : trial.shape == EXSCAN ? trial.rank
                                        : trial.size;
    size_t first = trial.shape == REDUCE_SCATTER ? trial.rank * trial.count : 0;
    Number result = fold(trial, ranks, first + index);
    // In place, each further call starts from the last result.
    for (int call = 1; call < trial.times && trial.dest == trial.source; call++) {
        Number each = result;
#pragma unroll 1
        for (int rank = 1; rank < ranks; rank++)
            result = combine(trial.type, trial.op, result, each);
    }
    return result;
}

// The element of a source that an exchange copies. A rank of -1 means none.
struct Origin {
    int rank;
    size_t index = 0;
};

static __device__ Origin uneven_origin(const Trial &trial, size_t index)
{
    size_t end = 0;
    for (int from = 0; from < trial.size; from++) {
        size_t start = end;
        end += trial.run_length(from, trial.rank);
        if (end > trial.capacity)
            break;
        if (index >= end)
            continue;
        for (int to = 0; to < trial.rank && trial.shape != COLLECT; to++)
            index += trial.run_length(from, to);
        return {from, index - start};
    }
    return {-1};
}

static __device__ Origin origin_of(const Trial &trial, size_t index)
{
    size_t packed = trial.shape == ALLTOALLS ? index / DEST_STRIDE : index;
    int block = packed / trial.count;
    size_t within = packed % trial.count, for_us = trial.rank * trial.count + within;
    switch (trial.shape) {
    case SHIFT:
        return {(trial.rank + trial.size - 1) % trial.size, index};
    case BROADCAST:
        return {trial.root, index};
    case FCOLLECT:
        return {block, within};
    case ALLTOALL:
        return {block, for_us};
    case ALLTOALLS:
        return {index % DEST_STRIDE ? -1 : block, for_us * SOURCE_STRIDE};
    case SCATTER:
        return {trial.root, for_us};
    case GATHER:
        return {trial.rank == trial.root ? block : -1, within};
    default:
        return uneven_origin(trial, index);
    }
}

static __device__ Bytes untouched(Type type)
{
    const uint64_t filler = 0xa5a5a5a5a5a5a5a5;
    return type.size > 8 ? Bytes{filler, filler} : Bytes{filler >> (64 - 8 * type.size)};
}

// These two also know the guards before and after the buffer.

static __device__ Bytes source_element(const Trial &trial, ptrdiff_t index)
{
    if ((size_t)index >= source_extent(trial))
        return untouched(trial.type);
    return bytes_of(trial.type, input(trial, trial.rank, index));
}

static __device__ Bytes dest_element(const Trial &trial, ptrdiff_t index)
{
    if ((size_t)index >= dest_extent(trial) ||
        (trial.shape == REDUCE_ROOT && trial.rank != trial.root))
        return untouched(trial.type);
    if (trial.shape >= REDUCE)
        return bytes_of(trial.type, reduced(trial, index));
    Origin origin = origin_of(trial, index);
    return origin.rank < 0 ? untouched(trial.type)
                           : bytes_of(trial.type, input(trial, origin.rank, origin.index));
}

const size_t NO_COUNT = 0xbad;

static __device__ size_t received_count(const Trial &trial, int index)
{
    if (trial.shape == SCATTERV)
        return index == 0 ? trial.run_length(trial.root, trial.rank) : NO_COUNT;
    bool receives =
        trial.shape == ALLTOALLV || (trial.shape == GATHERV && trial.rank == trial.root);
    return receives && index < trial.size ? trial.run_length(index, trial.rank) : NO_COUNT;
}

static __device__ int final_status(const Trial &trial)
{
    size_t total = 0;
    for (int from = 0; from < trial.size && trial.has_counts(); from++)
        total += trial.run_length(from, trial.rank);
    return total > trial.capacity ? -1 : 0;
}

#endif
