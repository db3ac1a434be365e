/* Benchmarks in which all PEs take part. */
#include "bench.h"

typedef struct {
    const options *chosen;
    origin from;
} meeting;

static double barrier_batch(const void *work, size_t iterations)
{
    const meeting *barrier = work;
    shmem_barrier_all();
    if (barrier->from != FROM_HOST)
        return bench_gpu->barriers(barrier->chosen, barrier->from, iterations);
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++)
        shmem_barrier_all();
    return bench_seconds() - start;
}

void bench_barrier(const options *chosen)
{
    for (origin from = 0; from < ORIGINS; from++)
        if (chosen->origins >> from & 1)
            bench_report(chosen, origin_names[from], "barrier", 0,
                         bench_time(chosen, 0, barrier_batch, &(meeting){chosen, from}));
}

static double allocation_batch(const void *work, size_t iterations)
{
    const options *chosen = work;
    double start = bench_seconds();
    for (size_t i = 0; i < iterations; i++)
        shmem_free(bench_malloc(chosen, chosen->max_size));
    return bench_seconds() - start;
}

void bench_allocation(const options *chosen)
{
    bench_report(chosen, "host", "malloc+free", 0, bench_time(chosen, 0, allocation_batch, chosen));
}
