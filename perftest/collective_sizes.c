/* The benchmarks of each collective by size. */
#include "collective.h"

#include <stdio.h>

#define EVERYWHERE \
    (1u << TEAM_SYNC | 1u << BROADCAST | 1u << FIXED_COLLECT | 1u << ALL_TO_ALL | 1u << SUM)
#define IN_KERNELS (EVERYWHERE | 1u << REDUCE_SCATTER)

#if defined(BENCH_NVSHMEM)
#define OUTSIDE_KERNELS IN_KERNELS
#elif defined(BENCH_OPENSHMEM)
#define OUTSIDE_KERNELS (EVERYWHERE | 1u << COLLECT | 1u << STRIDED_ALL_TO_ALL)
#else
#define OUTSIDE_KERNELS ((1u << COLLECTIVES) - 1)
#endif

/* Without -n, a size that takes this long is the last. */
#define LONGEST_SECONDS 5e-3

static timing measure(timed_batch *batch, const collective *work, const char *name, size_t nbytes)
{
    options counted = *work->chosen;
    counted.iterations = bench_collective_iterations(batch, work);
    counted.warmup = 0;
    timing result = bench_time(&counted, nbytes, batch, work);
    bench_report(&counted, origin_names[work->from], name, nbytes, result);
    return result;
}

static void measure_sizes(const options *given, origin from, collective_kind kind, number_type type)
{
    const options rounded = bench_whole_elements(given, type), *chosen = &rounded;
    collective work = bench_collective_create(chosen, from, kind, type);
    size_t nbytes = kind == TEAM_SYNC ? 0 : chosen->min_size;
    char name[32];
    snprintf(name, sizeof name, type == TYPE_float ? "%s" : "%s %s", collective_names[kind],
             type_names[type]);
    do {
        bench_collective_prepare(&work, nbytes);
        timing result = measure(bench_collective_batch, &work, name, nbytes);
        bench_collective_check(&work);
        bool goes_on = chosen->iterations || result.median < LONGEST_SECONDS;
        nbytes = goes_on ? bench_next_size(chosen, nbytes) : 0;
    } while (nbytes);
    bench_collective_destroy(&work);
}

void bench_collectives(const options *chosen)
{
    bool measured = false;
    for (origin from = 0; from < ORIGINS; from++) {
        unsigned kinds = chosen->collectives & (from < FROM_THREAD ? OUTSIDE_KERNELS : IN_KERNELS);
        for (collective_kind kind = 0; kind < COLLECTIVES; kind++) {
            unsigned types = kind == SUM ? chosen->types : 1u << TYPE_float;
            for (number_type type = 0; type < TYPES; type++) {
                if (chosen->origins >> from & kinds >> kind & types >> type & 1) {
                    measure_sizes(chosen, from, kind, type);
                    measured = true;
                }
            }
        }
    }
    if (!measured)
        bench_fail("none of these collectives is measured from these origins; see --help");
}

static double normed_batch(const void *argument, size_t iterations)
{
    const collective *work = argument;
    return bench_slowest(work->chosen, bench_gpu->normed_sums(work, true, iterations));
}

static double two_kernels_batch(const void *argument, size_t iterations)
{
    const collective *work = argument;
    return bench_slowest(work->chosen, bench_gpu->normed_sums(work, false, iterations));
}

/* Its sizes count rows. */
void bench_rmsnorm(const options *chosen)
{
    size_t row_bytes = chosen->width * bench_size_of(TYPE_bfloat16);
    options sized = *chosen;
    sized.min_size *= row_bytes;
    sized.max_size *= row_bytes;
    collective work = bench_collective_create(&sized, FROM_STREAM, SUM, TYPE_bfloat16);
    for (size_t nbytes = sized.min_size; nbytes; nbytes = bench_next_size(&sized, nbytes)) {
        bench_collective_prepare(&work, nbytes);
        measure(bench_collective_batch, &work, "sum bfloat16", nbytes);
        bench_collective_check(&work);
        measure(normed_batch, &work, "rmsnorm", nbytes);
        if (row_bytes % 16 == 0)
            measure(two_kernels_batch, &work, "sum then rmsnorm", nbytes);
    }
    bench_collective_destroy(&work);
}
