/* The harness: options, buffers with checked data, and timing. */
#ifndef BENCH_H
#define BENCH_H

#include "adapter.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    FROM_HOST,
    FROM_STREAM,
    FROM_THREAD,
    FROM_WARP,
    FROM_BLOCK,
    ORIGINS
} origin;

typedef enum {
    PUT,
    GET,
    DIRECTIONS
} direction;

extern const char *const origin_names[ORIGINS];
extern const char *const direction_names[DIRECTIONS];

typedef struct {
    const char *label;
    size_t min_size, max_size, size_factor;
    size_t iterations; /* 0: chosen by size */
    size_t warmup, repeats;
    size_t blocks, threads, cycles;
    size_t source_offset, dest_offset;
    unsigned origins, directions; /* a bit each */
    bool heap_given, on_gpu, csv;
} options;

/* options.c. Changes the defaults in `chosen`, or ends the program with a message. */
void options_parse(options *chosen, int argc, char **argv);
extern const char options_help[];

/* One kind of transfer between PE 0 and its partner, the last PE. */
typedef struct {
    const options *chosen;
    origin from;
    direction way;
    bool blocking;
    char *dest, *source;
    size_t nbytes;
    int pe;
} transfer;

/* Runs `iterations` operations and returns their seconds. */
typedef double timed_batch(const void *work, size_t iterations);

/* harness.c */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);
double bench_seconds(void);
void *bench_malloc(const options *chosen, size_t nbytes);
/* Seconds per operation, as the median, least and most of the repeats. */
typedef struct {
    double median, least, most;
} timing;
timing bench_time(const options *chosen, size_t nbytes, timed_batch *batch, const void *work);
void bench_report(const options *chosen, const char *who, const char *what, size_t nbytes,
                  timing result);

/* transfers.c */
double bench_host_transfers(const transfer *work, size_t iterations);

/* The benchmarks. */
void bench_latency(const options *chosen);
void bench_bandwidth(const options *chosen);
void bench_stream_latency(const options *chosen);
void bench_barrier(const options *chosen);
void bench_allocation(const options *chosen);
void bench_startup(const options *chosen);

/* From the library's init to the end of its first allocation. */
extern double bench_startup_seconds;

/* What needs CUDA. */
typedef struct {
    void (*create_context)(void);
    void (*fill)(char *memory, size_t nbytes, uint64_t salt);
    bool (*matches)(const char *memory, size_t nbytes, uint64_t salt);
    double (*transfers)(const transfer *work, size_t iterations);
    double (*delayed_transfers)(const transfer *work, size_t iterations);
    double (*barriers)(const options *chosen, origin from, size_t iterations);
    bool (*present)(void);
} gpu_benchmarks;

/* NULL in a build without CUDA. */
extern const gpu_benchmarks *const bench_gpu;

#ifdef __CUDACC__
__host__ __device__
#endif
    static inline char
    bench_pattern(uint64_t salt, size_t index)
{
    return (char)((index + salt) * 0x9e3779b97f4a7c15ull >> 56);
}

#ifdef __cplusplus
}
#endif

#endif
