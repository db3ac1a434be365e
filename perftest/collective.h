/* A collective over all PEs, and what its buffers must hold. */
#ifndef BENCH_COLLECTIVE_H
#define BENCH_COLLECTIVE_H

#include "numbers.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef BENCH_CAUSEWAY
#define BENCH_SUMMED_TYPES BENCH_TYPES
#elif defined(BENCH_NVSHMEM) && defined(__CUDACC__)
#define BENCH_SUMMED_TYPES(X) X(float, float) X(bfloat16, __nv_bfloat16)
#else
#define BENCH_SUMMED_TYPES(X) X(float, float)
#endif

#define BENCH_ROOT 0
/* Of both buffers in alltoalls. */
#define BENCH_STRIDE 2
/* What dest holds where nothing arrives. */
#define BENCH_UNWRITTEN (-1.0f)

struct collective {
    const options *chosen;
    origin from;
    collective_kind kind;
    number_type type; /* other than float only in a sum */
    float *dest, *source;
    size_t count; /* the call's nelems, which is equal on all PEs even where it need not be */
    int pe, npes;
};

/* collective.c */
/* The options, with their sizes rounded up to whole elements. */
options bench_whole_elements(const options *chosen, number_type type);
/* Collective. With buffers for the last size. */
collective bench_collective_create(const options *chosen, origin from, collective_kind kind,
                                   number_type type);
void bench_collective_destroy(collective *work);
/* Sets the size, and fills the buffers. */
void bench_collective_prepare(collective *work, size_t nbytes);
/* Collective. The slowest PE's seconds. */
timed_batch bench_collective_batch;
/* Collective. How many calls fill a repeat, unless -n says. It warms up, too. */
size_t bench_collective_iterations(timed_batch *batch, const collective *work);
void bench_collective_check(const collective *work);

/* team_calls.c or active_set_calls.c. Seconds, as a timed_batch gives. */
double bench_host_collectives(const collective *work, size_t iterations);

BENCH_INLINE size_t bench_source_count(const collective *work)
{
    switch (work->kind) {
    case ALL_TO_ALL:
    case UNEVEN_ALL_TO_ALL:
    case REDUCE_SCATTER:
        return work->count * work->npes;
    case STRIDED_ALL_TO_ALL:
        return work->count * work->npes * BENCH_STRIDE;
    default:
        return work->count;
    }
}

BENCH_INLINE size_t bench_dest_count(const collective *work)
{
    if (work->kind == COLLECT || work->kind == FIXED_COLLECT)
        return work->count * work->npes;
    return work->kind == REDUCE_SCATTER ? work->count : bench_source_count(work);
}

/* Small whole numbers, whose sum is exact in any order. They differ from one size to the next. */
BENCH_INLINE float bench_source_value(const collective *work, int pe, size_t index)
{
    uint8_t bits = bench_pattern(work->count + ((uint64_t)pe << 20), index);
    return (float)(1 + (bench_size_of(work->type) == 2 ? bits % 16 : bits));
}

BENCH_INLINE float bench_sum_below(const collective *work, int end_pe, size_t index)
{
    float sum = 0;
    for (int pe = 0; pe < end_pe; pe++)
        sum += bench_source_value(work, pe, index);
    return sum;
}

BENCH_INLINE float bench_dest_value(const collective *work, size_t index)
{
    size_t block = work->kind == STRIDED_ALL_TO_ALL ? work->count * BENCH_STRIDE : work->count;
    switch (work->kind) {
    case BROADCAST:
        return bench_source_value(work, BENCH_ROOT, index);
    case COLLECT:
    case FIXED_COLLECT:
        return bench_source_value(work, (int)(index / block), index % block);
    case ALL_TO_ALL:
    case STRIDED_ALL_TO_ALL:
    case UNEVEN_ALL_TO_ALL:
        if (work->kind == STRIDED_ALL_TO_ALL && index % BENCH_STRIDE)
            return BENCH_UNWRITTEN;
        return bench_source_value(work, (int)(index / block), work->pe * block + index % block);
    case SUM:
        return bench_sum_below(work, work->npes, index);
    case REDUCE_SCATTER:
        return bench_sum_below(work, work->npes, work->pe * block + index);
    case INSCAN:
        return bench_sum_below(work, work->pe + 1, index);
    case EXSCAN:
        return bench_sum_below(work, work->pe, index);
    default:
        return BENCH_UNWRITTEN;
    }
}

/* These two visit every `step`th element from `first` on, so that a kernel's threads can share. */
BENCH_INLINE void bench_fill_numbers(const collective *work, size_t first, size_t step)
{
    for (size_t i = first, end = bench_source_count(work); i < end; i += step)
        bench_store(work->type, work->source, i, bench_source_value(work, work->pe, i));
    for (size_t i = first, end = bench_dest_count(work); i < end; i += step)
        bench_store(work->type, work->dest, i, BENCH_UNWRITTEN);
}

BENCH_INLINE bool bench_numbers_match(const collective *work, size_t first, size_t step)
{
    for (size_t i = first, end = bench_dest_count(work); i < end; i += step)
        if (!bench_holds(work->type, work->dest, i, bench_dest_value(work, i)))
            return false;
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
