/* Runs and checks one collective. */
#include "collective.h"

static size_t round_up_to_floats(size_t nbytes)
{
    return (nbytes + sizeof(float) - 1) / sizeof(float) * sizeof(float);
}

options bench_whole_floats(const options *chosen)
{
    options rounded = *chosen;
    rounded.min_size = round_up_to_floats(chosen->min_size);
    rounded.max_size = round_up_to_floats(chosen->max_size);
    return rounded;
}

collective bench_collective_create(const options *chosen, origin from, collective_kind kind)
{
    collective work = {.chosen = chosen,
                       .from = from,
                       .kind = kind,
                       .count = kind == TEAM_SYNC ? 1 : chosen->max_size / sizeof(float),
                       .pe = shmem_my_pe(),
                       .npes = shmem_n_pes()};
    work.source = bench_malloc(chosen, bench_source_count(&work) * sizeof(float));
    work.dest = bench_malloc(chosen, bench_dest_count(&work) * sizeof(float));
    return work;
}

void bench_collective_destroy(collective *work)
{
    shmem_free(work->dest);
    shmem_free(work->source);
}

void bench_collective_prepare(collective *work, size_t nbytes)
{
    work->count = nbytes / sizeof(float);
    if (work->chosen->on_gpu)
        bench_gpu->fill_floats(work);
    else
        bench_fill_floats(work, 0, 1);
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

/* One PE's time would not do, since a broadcast's root may run ahead. */
double bench_collective_batch(const void *argument, size_t iterations)
{
    const collective *work = argument;
    shmem_barrier_all();
    double seconds = work->from == FROM_HOST     ? bench_host_collectives(work, iterations)
                     : work->from == FROM_STREAM ? bench_gpu->stream_collectives(work, iterations)
                                                 : bench_gpu->kernel_collectives(work, iterations);
    return bench_combine(work->chosen, seconds, greater);
}

void bench_collective_check(const collective *work)
{
#ifndef BENCH_CAUSEWAY
    /* Not every library writes the root's dest. */
    if (work->kind == BROADCAST && work->pe == BENCH_ROOT)
        return;
#endif
    if (!(work->chosen->on_gpu ? bench_gpu->floats_match(work) : bench_floats_match(work, 0, 1)))
        bench_fail("wrong data on PE %d after a %s %s of %zu bytes", work->pe,
                   origin_names[work->from], collective_names[work->kind],
                   work->count * sizeof(float));
}
