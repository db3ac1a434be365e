#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_ITERATIONS 1000
#define LEAST_ITERATIONS 10
#define BYTES_PER_REPEAT ((size_t)256 << 20)

void bench_fail(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start here */
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "perftest: %s\n", text);
    exit(EXIT_FAILURE);
}

double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void *bench_malloc(const options *chosen, size_t nbytes)
{
    void *memory = adapter_malloc(nbytes, chosen->on_gpu);
    if (!memory)
        bench_fail("cannot allocate %zu bytes on the %s heap", nbytes,
                   chosen->on_gpu ? "device" : "host");
    return memory;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t iterations_for(const options *chosen, size_t nbytes)
{
    if (chosen->iterations)
        return chosen->iterations;
    size_t fitting = BYTES_PER_REPEAT / (nbytes + 1);
    return fitting > MOST_ITERATIONS    ? MOST_ITERATIONS
           : fitting < LEAST_ITERATIONS ? LEAST_ITERATIONS
                                        : fitting;
}

timing bench_time(const options *chosen, size_t nbytes, timed_batch *batch, const void *work)
{
    size_t iterations = iterations_for(chosen, nbytes), count = chosen->repeats;
    double *samples = calloc(count, sizeof *samples);
    if (!samples)
        bench_fail("out of memory");
    batch(work, chosen->warmup);
    for (size_t i = 0; i < count; i++)
        samples[i] = batch(work, iterations) / (double)iterations;
    qsort(samples, count, sizeof *samples, compare_doubles);
    timing result = {(samples[count / 2] + samples[(count - 1) / 2]) / 2, samples[0],
                     samples[count - 1]};
    free(samples);
    return result;
}

void bench_report(const options *chosen, const char *who, const char *what, size_t nbytes,
                  timing result)
{
    static bool has_heading;
    if (shmem_my_pe() != 0)
        return;
    if (!has_heading && chosen->csv)
        puts("label,operation,bytes,median_us,min_us,max_us,gb_per_s");
    else if (!has_heading)
        printf("%-20s %11s %12s %12s %12s %10s\n", "operation", "bytes", "median us", "min us",
               "max us", "GB/s");
    has_heading = true;

    char operation[64];
    snprintf(operation, sizeof operation, "%s %s", who, what);
    double rate = (double)nbytes / result.median * 1e-9;
    if (chosen->csv)
        printf("%s,%s,%zu,%.4f,%.4f,%.4f,%.4f\n", chosen->label, operation, nbytes,
               result.median * 1e6, result.least * 1e6, result.most * 1e6, rate);
    else
        printf("%-20s %11zu %12.3f %12.3f %12.3f %10.3f\n", operation, nbytes, result.median * 1e6,
               result.least * 1e6, result.most * 1e6, rate);
    fflush(stdout);
}
