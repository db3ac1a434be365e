// Collectives on a stream, by OpenSHMEM's calls.
#include "collective.h"
#include "gpu.cuh"

namespace gpu
{

void *new_buffer(const options *chosen, size_t nbytes)
{
    void *buffer;
    if (!chosen->ordinary)
        return bench_malloc(chosen, nbytes);
    check(cudaMalloc(&buffer, nbytes));
    return buffer;
}

void free_buffer(const options *chosen, void *buffer)
{
    chosen->ordinary ? check(cudaFree(buffer)) : shmem_free(buffer);
}

// `counts` has those to send, then room for those received.
static int enqueue(const collective *work, size_t *counts)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    float *dest = work->dest, *source = work->source;
    size_t count = work->count;
    switch (work->kind) {
    case TEAM_SYNC:
        return shmemx_team_sync_on_stream(team, stream);
    case BROADCAST:
        return shmemx_float_broadcast_on_stream(team, dest, source, count, BENCH_ROOT, stream);
    case FIXED_COLLECT:
        return shmemx_float_fcollect_on_stream(team, dest, source, count, stream);
    case ALL_TO_ALL:
        return shmemx_float_alltoall_on_stream(team, dest, source, count, stream);
    case SUM:
#define SUM_IF(name, T)                                                                     \
    work->type == TYPE_##name                                                               \
        ? shmemx_##name##_sum_reduce_on_stream(team, (T *)dest, (T *)source, count, stream) \
        :
        return BENCH_SUMMED_TYPES(SUM_IF) - 1;
    case REDUCE_SCATTER:
        return shmemx_float_sum_reduce_scatter_on_stream(team, dest, source, count, stream);
#ifdef BENCH_CAUSEWAY
    case COLLECT:
        return shmemx_float_collect_on_stream(team, dest, source, count, stream);
    case STRIDED_ALL_TO_ALL:
        return shmemx_float_alltoalls_on_stream(team, dest, source, BENCH_STRIDE, BENCH_STRIDE,
                                                count, stream);
    case INSCAN:
        return shmemx_float_sum_inscan_on_stream(team, dest, source, count, stream);
    case EXSCAN:
        return shmemx_float_sum_exscan_on_stream(team, dest, source, count, stream);
    case UNEVEN_ALL_TO_ALL:
        return shmemx_alltoallv_on_stream(team, dest, bench_dest_count(work), counts + work->npes,
                                          source, counts, sizeof(float), nullptr, stream);
#endif
    default:
        (void)counts;
        bench_fail("this library lacks that collective");
    }
}

double stream_collectives(const collective *work, size_t iterations)
{
    size_t *counts = work->kind == UNEVEN_ALL_TO_ALL
                         ? bench_words(work->chosen, 2 * work->npes, work->count)
                         : nullptr;
    double seconds = time_calls(work->chosen, iterations, [&] { enqueue(work, counts); });
    if (counts)
        shmem_free(counts);
    return seconds;
}

} // namespace gpu
