/* Collectives from the host, for a library that has active sets only. */
#include "collective.h"

/* Each pSync has cache lines of its own. */
#define SYNC_WORDS ((size_t)(SHMEM_SYNC_SIZE + 15) / 16 * 16)

static void make_call(const collective *work, float *scratch, long *sync)
{
    float *dest = work->dest, *source = work->source;
    switch (work->kind) {
    case TEAM_SYNC:
        shmem_sync(0, 0, work->npes, sync);
        break;
    case BROADCAST:
        shmem_broadcast32(dest, source, work->count, BENCH_ROOT, 0, 0, work->npes, sync);
        break;
    case COLLECT:
        shmem_collect32(dest, source, work->count, 0, 0, work->npes, sync);
        break;
    case FIXED_COLLECT:
        shmem_fcollect32(dest, source, work->count, 0, 0, work->npes, sync);
        break;
    case ALL_TO_ALL:
        shmem_alltoall32(dest, source, work->count, 0, 0, work->npes, sync);
        break;
    case STRIDED_ALL_TO_ALL:
        shmem_alltoalls32(dest, source, BENCH_STRIDE, BENCH_STRIDE, work->count, 0, 0, work->npes,
                          sync);
        break;
    case SUM:
        shmem_float_sum_to_all(dest, source, (int)work->count, 0, 0, work->npes, scratch, sync);
        break;
    default:
        bench_fail("this library lacks that collective");
    }
}

/* A peer may still be in the previous call, so successive calls alternate their work arrays. */
double bench_host_collectives(const collective *work, size_t iterations)
{
    size_t scratch_count = work->count / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
    float *scratch = bench_malloc(work->chosen, 2 * scratch_count * sizeof *scratch);
    long *sync = (long *)bench_words(work->chosen, 2 * SYNC_WORDS, (uint64_t)SHMEM_SYNC_VALUE);
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++)
        make_call(work, scratch + i % 2 * scratch_count, sync + i % 2 * SYNC_WORDS);
    double seconds = bench_seconds() - start;
    shmem_free(sync);
    shmem_free(scratch);
    return seconds;
}
