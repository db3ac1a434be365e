#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LEAST_ITERATIONS 10
#define BYTES_PER_REPEAT ((size_t)256 << 20)

int bench_my_pe;
static int noted_registers;

void bench_fail(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start here */
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "perftest: %s\n", text);
    /* At exit, a library may wait for PEs that know nothing of the failure. */
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

void *bench_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        bench_fail("out of memory");
    return memory;
}

double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Spinning, so that only the library goes cold, and not the processor. */
void bench_idle(size_t least_us, size_t iteration)
{
    double end = bench_seconds() + (double)bench_idle_ns(least_us, iteration) * 1e-9;
    while (bench_seconds() < end)
        continue;
}

size_t bench_next_size(const options *chosen, size_t nbytes)
{
    size_t next = nbytes * chosen->size_factor;
    return nbytes == chosen->max_size ? 0 : next < chosen->max_size ? next : chosen->max_size;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

size_t bench_iterations(const options *chosen, size_t nbytes)
{
    if (chosen->iterations)
        return chosen->iterations;
    size_t fitting = BYTES_PER_REPEAT / (nbytes + 1);
    return fitting > chosen->most_iterations ? chosen->most_iterations
           : fitting < LEAST_ITERATIONS      ? LEAST_ITERATIONS
                                             : fitting;
}

timing bench_time(const options *chosen, size_t nbytes, timed_batch *batch, const void *work)
{
    size_t iterations = bench_iterations(chosen, nbytes), count = chosen->repeats;
    double *samples = bench_calloc(count, sizeof *samples);
    if (chosen->warmup)
        batch(work, chosen->warmup);
    for (size_t i = 0; i < count; i++)
        samples[i] = batch(work, iterations) / (double)iterations;
    qsort(samples, count, sizeof *samples, compare_doubles);
    timing result = {(samples[count / 2] + samples[(count - 1) / 2]) / 2, samples[0],
                     samples[count - 1]};
    free(samples);
    return result;
}

void bench_note_registers(int count)
{
    noted_registers = count;
}

int bench_take_registers(void)
{
    int count = noted_registers;
    noted_registers = 0;
    return count;
}

void bench_end_row(const options *chosen, int registers)
{
    if (chosen->csv)
        putchar(',');
    if (registers)
        printf(chosen->csv ? "%d" : " %10d", registers);
    putchar('\n');
}

void bench_heading(const char *heading)
{
    static const char *current;
    if (heading != current)
        puts(heading);
    current = heading;
}

void bench_report(const options *chosen, const char *who, const char *what, size_t nbytes,
                  timing result)
{
    if (bench_my_pe != 0)
        return;
    bench_heading(
        chosen->csv
            ? "label,operation,bytes,median_us,min_us,max_us,gb_per_s,million_per_s,registers"
            : "operation                              bytes    median us       min us       max "
              "us       GB/s        M/s  registers");

    char operation[64];
    snprintf(operation, sizeof operation, "%s %s", who, what);
    double rate = (double)nbytes / result.median * 1e-9, millions = 1e-6 / result.median;
    if (chosen->csv)
        printf("%s,%s,%zu,%.9f,%.9f,%.9f,%.4f,%.4f", chosen->label, operation, nbytes,
               result.median * 1e6, result.least * 1e6, result.most * 1e6, rate, millions);
    else
        printf("%-32s %11zu %12.4f %12.4f %12.4f %10.3f %10.3f", operation, nbytes,
               result.median * 1e6, result.least * 1e6, result.most * 1e6, rate, millions);
    bench_end_row(chosen, bench_take_registers());
    fflush(stdout);
}
