/* Runs and checks one collective. */
#include "collective.h"

#include <stdlib.h>

#define SECONDS_PER_REPEAT 1e-3

options bench_whole_elements(const options *chosen, number_type type)
{
    size_t size = bench_size_of(type);
    options rounded = *chosen;
    rounded.min_size = (chosen->min_size + size - 1) / size * size;
    rounded.max_size = (chosen->max_size + size - 1) / size * size;
    return rounded;
}

static void *new_buffer(const options *chosen, size_t nbytes)
{
    return chosen->on_gpu     ? bench_gpu->new_buffer(chosen, nbytes)
           : chosen->ordinary ? bench_calloc(nbytes, 1)
                              : bench_malloc(chosen, nbytes);
}

static void free_buffer(const options *chosen, void *buffer)
{
    if (chosen->on_gpu)
        bench_gpu->free_buffer(chosen, buffer);
    else
        (chosen->ordinary ? free : shmem_free)(buffer);
}

collective bench_collective_create(const options *chosen, origin from, collective_kind kind,
                                   number_type type)
{
    size_t size = bench_size_of(type);
    collective work = {.chosen = chosen,
                       .from = from,
                       .kind = kind,
                       .type = type,
                       .count = kind == TEAM_SYNC ? 1 : chosen->max_size / size,
                       .pe = shmem_my_pe(),
                       .npes = shmem_n_pes()};
    work.source = new_buffer(chosen, bench_source_count(&work) * size);
    work.dest = new_buffer(chosen, bench_dest_count(&work) * size);
    return work;
}

void bench_collective_destroy(collective *work)
{
    free_buffer(work->chosen, work->dest);
    free_buffer(work->chosen, work->source);
}

void bench_collective_prepare(collective *work, size_t nbytes)
{
    work->count = nbytes / bench_size_of(work->type);
    if (work->chosen->on_gpu)
        bench_gpu->fill_numbers(work);
    else
        bench_fill_numbers(work, 0, 1);
}

/* One PE's time would not do, since a broadcast's root may run ahead. */
double bench_collective_batch(const void *argument, size_t iterations)
{
    const collective *work = argument;
    shmem_barrier_all();
    double seconds = work->from == FROM_HOST     ? bench_host_collectives(work, iterations)
                     : work->from == FROM_STREAM ? bench_gpu->stream_collectives(work, iterations)
                                                 : bench_gpu->kernel_collectives(work, iterations);
    return bench_slowest(work->chosen, seconds);
}

/* Libraries and algorithms differ so much that no count by size would suit them all. */
size_t bench_collective_iterations(timed_batch *batch, const collective *work)
{
    const options *chosen = work->chosen;
    size_t trials = chosen->warmup ? chosen->warmup : 1;
    /* The first call may load a kernel or connect to a peer. */
    batch(work, 1);
    size_t fitting = 1 + (size_t)(SECONDS_PER_REPEAT * (double)trials / batch(work, trials));
    return chosen->iterations                  ? chosen->iterations
           : fitting < chosen->most_iterations ? fitting
                                               : chosen->most_iterations;
}

void bench_collective_check(const collective *work)
{
#ifndef BENCH_CAUSEWAY
    /* Not every library writes the root's dest. */
    if (work->kind == BROADCAST && work->pe == BENCH_ROOT)
        return;
#endif
    if (!(work->chosen->on_gpu ? bench_gpu->numbers_match(work) : bench_numbers_match(work, 0, 1)))
        bench_fail("wrong data on PE %d after a %s %s of %zu bytes", work->pe,
                   origin_names[work->from], collective_names[work->kind],
                   work->count * bench_size_of(work->type));
}
