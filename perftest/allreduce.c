/* Compares the algorithms of a sum. The library reads its choice at init, so each algorithm
 * gets a life of the library. */
#include "collective.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETTING "SHMEM_REDUCE_ALGORITHM"
#define TOLERATED_SLOWDOWN 1.2
/* Each size is at least twice the one before, except the last. */
#define MOST_SIZES 64

/* Microseconds per sum, over the repeats. */
typedef struct {
    size_t nbytes;
    double mean, deviation, least, most;
    int registers;
} spread;

/* With NULL, the setting is unset. */
static void restart_with(const char *algorithm)
{
    int level;
    shmem_query_thread(&level);
    adapter_finalize();
    if ((algorithm ? setenv(SETTING, algorithm, 1) : unsetenv(SETTING)) != 0)
        bench_fail("cannot change " SETTING);
    adapter_init(level == SHMEM_THREAD_MULTIPLE);
}

static spread measure(collective *work, size_t nbytes)
{
    spread result = {.nbytes = nbytes, .least = INFINITY};
    size_t repeats = work->chosen->repeats;
    double squares = 0;
    bench_collective_prepare(work, nbytes);
    size_t iterations = bench_collective_iterations(bench_collective_batch, work);
    for (size_t done = 1; done <= repeats; done++) {
        double sample = bench_collective_batch(work, iterations) * 1e6 / (double)iterations;
        double surprise = sample - result.mean;
        result.mean += surprise / (double)done;
        squares += surprise * (sample - result.mean);
        result.least = fmin(result.least, sample);
        result.most = fmax(result.most, sample);
    }
    result.deviation = repeats > 1 ? sqrt(squares / (double)(repeats - 1)) : 0;
    result.registers = bench_take_registers();
    bench_collective_check(work);
    return result;
}

/* The largest later size that is much faster, or 0. Minima are compared, since noise only adds. */
static size_t faster_size(const spread *result, const spread *end)
{
    for (const spread *larger = end - 1; larger > result; larger--)
        if (result->least > TOLERATED_SLOWDOWN * larger->least)
            return larger->nbytes;
    return 0;
}

static void report(const collective *work, const char *algorithm, const spread *result,
                   size_t faster)
{
    const options *chosen = work->chosen;
    bench_heading(chosen->csv
                      ? "label,origin,type,algorithm,bytes,mean_us,deviation_us,min_us,max_us,"
                        "slower_than_bytes,registers"
                      : "origin type     algorithm          bytes      mean us deviation us       "
                        "min us       max us  slower than  registers");
    if (chosen->csv)
        printf("%s,", chosen->label);
    printf(chosen->csv ? "%s,%s,%s,%zu,%.3f,%.3f,%.3f,%.3f,"
                       : "%-6s %-8s %-12s %11zu %12.3f %12.3f %12.3f %12.3f",
           origin_names[work->from], type_names[work->type], algorithm, result->nbytes,
           result->mean, result->deviation, result->least, result->most);
    if (faster)
        printf(chosen->csv ? "%zu" : " %12zu", faster);
    else if (!chosen->csv && result->registers)
        printf(" %12s", "");
    bench_end_row(chosen, result->registers);
}

static void measure_sizes(const options *given, origin from, number_type type,
                          const char *algorithm)
{
    const options rounded = bench_whole_elements(given, type), *chosen = &rounded;
    spread results[MOST_SIZES], *end = results;
    collective work = bench_collective_create(chosen, from, SUM, type);
    for (size_t nbytes = chosen->min_size; nbytes; nbytes = bench_next_size(chosen, nbytes))
        *end++ = measure(&work, nbytes);
    for (const spread *result = results; bench_my_pe == 0 && result < end; result++)
        report(&work, algorithm, result, faster_size(result, end));
    fflush(stdout);
    bench_collective_destroy(&work);
}

void bench_allreduce(const options *chosen)
{
    const char *setting = getenv(SETTING);
    char *users_choice = setting ? strdup(setting) : NULL;
    for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        if (!(chosen->algorithms >> algorithm & 1))
            continue;
        restart_with(algorithm_names[algorithm]);
        for (origin from = 0; from < ORIGINS; from++)
            for (number_type type = 0; type < TYPES; type++)
                if (chosen->origins >> from & chosen->types >> type & 1)
                    measure_sizes(chosen, from, type, algorithm_names[algorithm]);
    }
    /* For the benchmarks that follow in this job. */
    restart_with(users_choice);
    free(users_choice);
}
