/* Collectives from the host, for a library that has teams. */
#include "collective.h"

#include <stdlib.h>

/* `counts` has those to send, then room for those received. */
static void make_call(const collective *work, size_t *counts)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    float *dest = work->dest, *source = work->source;
    switch (work->kind) {
    case TEAM_SYNC:
        shmem_team_sync(team);
        break;
    case BROADCAST:
        shmem_float_broadcast(team, dest, source, work->count, BENCH_ROOT);
        break;
    case FIXED_COLLECT:
        shmem_float_fcollect(team, dest, source, work->count);
        break;
    case ALL_TO_ALL:
        shmem_float_alltoall(team, dest, source, work->count);
        break;
    case SUM:
#define SUM_IF(name, T)                                                        \
    work->type == TYPE_##name                                                  \
        ? shmem_##name##_sum_reduce(team, (T *)dest, (T *)source, work->count) \
        :
        if ((BENCH_SUMMED_TYPES(SUM_IF) - 1) != 0)
            bench_fail("this library's host is not measured on %s", type_names[work->type]);
        break;
    case REDUCE_SCATTER:
        shmemx_float_sum_reduce_scatter(team, dest, source, work->count);
        break;
#ifdef BENCH_CAUSEWAY
    case COLLECT:
        shmem_float_collect(team, dest, source, work->count);
        break;
    case STRIDED_ALL_TO_ALL:
        shmem_float_alltoalls(team, dest, source, BENCH_STRIDE, BENCH_STRIDE, work->count);
        break;
    case INSCAN:
        shmem_float_sum_inscan(team, dest, source, work->count);
        break;
    case EXSCAN:
        shmem_float_sum_exscan(team, dest, source, work->count);
        break;
    case UNEVEN_ALL_TO_ALL:
        shmemx_alltoallv(team, dest, bench_dest_count(work), counts + work->npes, source, counts,
                         sizeof(float));
        break;
#endif
    default:
        (void)counts;
        bench_fail("this library lacks that collective");
    }
}

double bench_host_collectives(const collective *work, size_t iterations)
{
    size_t *counts = bench_calloc(2 * (size_t)work->npes, sizeof *counts);
    for (int pe = 0; pe < work->npes; pe++)
        counts[pe] = work->count;
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++)
        make_call(work, counts);
    double seconds = bench_seconds() - start;
    free(counts);
    return seconds;
}
