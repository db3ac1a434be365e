/* Runs the benchmark that the program is named after, or those that the arguments name. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RUNS 128
#define MIB ((size_t)1 << 20)

/* Sets of origins. */
#define HOST (1u << FROM_HOST)
#define STREAM (1u << FROM_STREAM)
#define THREAD (1u << FROM_THREAD)
#define BLOCK (1u << FROM_BLOCK)
#define KERNEL (THREAD | 1u << FROM_WARP | BLOCK)
#define ANY (HOST | STREAM | KERNEL)
/* NVSHMEM's host API lacks signals and waits, and is not compared for atomics. */
#ifdef BENCH_NVSHMEM
#define FULL_HOST 0
#else
#define FULL_HOST HOST
#endif

typedef struct {
    const char *name;
    void (*run)(const options *chosen);
    unsigned origins;
    size_t max_size, blocks, threads, most_iterations;
    const char *summary;
} benchmark;

static const benchmark benchmarks[] = {
    {"latency", bench_latency, ANY, 4 * MIB, 1, 256, 1000,
     "one transfer and a quiet at a time; a host get needs no quiet"},
    {"bandwidth", bench_bandwidth, ANY, 32 * MIB, 16, 1024, 1000,
     "non-blocking transfers, then one quiet; a kernel's scopes share each transfer"},
    {"stream_latency", bench_stream_latency, HOST | STREAM, 128 * MIB, 1, 1, 1000,
     "a delay kernel, then a transfer on its stream or from the host"},
    {"barrier", bench_barrier, ANY, 1, 1, 256, 1000, "barrier_all"},
    {"allocation", bench_allocation, HOST, 4096, 1, 1, 1000, "malloc and free of the last size"},
    {"startup", bench_startup, HOST, 1, 1, 1, 1,
     "init and the first malloc, once a CUDA context exists"},
    {"lifetime", bench_lifetime, HOST, 1, 1, 1, 1,
     "startup and finalize, printed when the job ends"},
    {"atomics", bench_atomics, FULL_HOST | THREAD, 1, 1, 1, 10000,
     "one 8-byte atomic at a time, with a quiet if it fetches nothing"},
    {"pingpong", bench_pingpong, FULL_HOST | KERNEL, MIB, 1, 1024, 10000, "half a round trip"},
    {"grid_rate", bench_grid_rate, THREAD, 1, 16, 1024, 10,
     "each thread of a kernel makes -n calls of 8 bytes, then each block a quiet"},
    {"stencil", bench_stencil, BLOCK, 1, 1, 1024, 100,
     "a step of a five-point stencil whose kernel sends its edges; the slowest PE's time"},
    {"collectives", bench_collectives, ANY, 4 * MIB, 1, 256, 1000,
     "collectives, back to back; the slowest PE's time. Without -n, a repeat takes about 1 ms"},
    {"memcpy", bench_memcpy, STREAM, 128 * MIB, 1, 1, 1000,
     "cudaMemcpyAsync within PE 0's heap, as a yardstick"},
    {"floor", bench_floor, HOST | STREAM | THREAD, 8, 1, 1, 1000,
     "one word moved with no library: by a running kernel, a launch, or a thread"},
    {"intrusion", bench_intrusion, HOST, 8, 1, 1, 1,
     "a kernel that needs the whole GPU, launched amid host calls"},
    {"version", bench_version, HOST, 1, 1, 1, 1, "the library's name"},
#ifdef BENCH_CAUSEWAY
    {"allreduce", bench_allreduce, ANY, 4 * MIB, 1, 1024, 10000, "a sum by each algorithm"},
    {"rmsnorm", bench_rmsnorm, STREAM, 128, 1, 1, 1000,
     "a bfloat16 sum: plain, fused with RMSNorm, and followed by it; sizes count rows"},
#endif
#ifndef BENCH_NVSHMEM
    {"globals", bench_globals, HOST, 1, 1, 1, 10000,
     "a put, a fetch-add and an active set's sum, on global variables"},
    {"message_rate", bench_message_rate, HOST, 1024, 1, 1, 100000,
     "small transfers to successive addresses, then one quiet"},
    {"threads", bench_threads, HOST, MIB, 1, 2, 100000,
     "threads of each even PE transfer with the next PE; rates are summed"},
#endif
};

typedef struct {
    const benchmark *which;
    options chosen;
} request;

static __attribute__((noreturn)) void usage(FILE *out)
{
    fputs("usage: oshrun -np 2 perftest BENCHMARK [OPTIONS] [+ BENCHMARK [OPTIONS]]...\n"
          "   or: oshrun -np 2 BENCHMARK [OPTIONS]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        fprintf(out, "  %-15s %s\n", benchmarks[i].name, benchmarks[i].summary);
    fprintf(out, "\n%s", options_help);
    exit(out == stdout ? EXIT_SUCCESS : 2);
}

static const benchmark *find(const char *path)
{
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        if (strcmp(benchmarks[i].name, slash ? slash + 1 : path) == 0)
            return &benchmarks[i];
    return NULL;
}

static bool needs_gpu(const request *run)
{
    return run->chosen.on_gpu || run->chosen.origins != HOST ||
           run->which->run == bench_stream_latency || run->which->run == bench_floor ||
           run->which->run == bench_intrusion;
}

static bool is_named(const benchmark *which, const char *name)
{
    return strcmp(which->name, name) == 0;
}

static void check_deep(const request *run)
{
    const benchmark *which = run->which;
    if (which->run != bench_latency && which->run != bench_bandwidth &&
        which->run != bench_pingpong && which->run != bench_stencil)
        bench_fail("%s does not have --deep", which->name);
    if (run->chosen.origins & ~KERNEL)
        bench_fail("--deep has only the origins thread, warp and block");
    if (run->chosen.bulk_bytes)
        bench_fail("--deep and --bulk are different calls; choose one");
}

static request read_request(int argc, char **argv)
{
    const benchmark *which = argc > 0 ? find(argv[0]) : NULL;
    if (!which)
        usage(stderr);
    bool delayed = which->run == bench_stream_latency;
    unsigned first_origin = which->origins & -which->origins;
    request run = {
        which,
        {.label = "",
         .min_size = 1,
         .max_size = which->max_size,
         .size_factor = 2,
         .most_iterations = which->most_iterations,
         .warmup = is_named(which, "allreduce") || which->run == bench_collectives ? 2 : 10,
         .repeats = 5,
         .blocks = which->blocks,
         .threads = which->threads,
         .cycles = 1000,
         .side = 8192,
         .width = 4096,
         .origins = delayed ? HOST | STREAM : first_origin,
         .directions = 1 << PUT | !delayed << GET,
         .calls = delayed ? 1u << CALL_PUT : ~(1u << CALL_BARE),
         .layouts = ~0u,
         .atomics = ~0u,
         .collectives = ~0u,
         .algorithms = ~0u,
         .types = 1 << TYPE_float,
         .completions = 1 << BY_EVERY_QUIET}};
    options_parse(&run.chosen, argc, argv);
    for (origin from = 0; from < ORIGINS; from++)
        if ((run.chosen.origins & ~which->origins) >> from & 1)
            bench_fail("%s does not have the origin %s", which->name, origin_names[from]);
    if (run.chosen.bulk_bytes && run.chosen.origins != 1u << FROM_WARP)
        bench_fail("--bulk has only the origin warp");
    if (run.chosen.deep)
        check_deep(&run);
    if (!run.chosen.heap_given)
        run.chosen.on_gpu = bench_gpu && bench_gpu->present();
    if (needs_gpu(&run) && !bench_gpu)
        bench_fail("%s needs a GPU with these options, but was built without CUDA", which->name);
    if (needs_gpu(&run) && !run.chosen.on_gpu)
        bench_fail("%s needs a GPU and the device heap with these options", which->name);
    return run;
}

int main(int argc, char **argv)
{
    static request runs[MAX_RUNS];
    int count = 0;
    const options *first_on_gpu = NULL;
    bool threaded = false;
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            usage(stdout);
    for (int start = find(argv[0]) ? 0 : 1, end = start; end <= argc; end++) {
        if (end < argc && strcmp(argv[end], "+") != 0)
            continue;
        if (count == MAX_RUNS)
            bench_fail("one job runs at most %d benchmarks", MAX_RUNS);
        runs[count] = read_request(end - start, argv + start);
        if (!first_on_gpu && runs[count].chosen.on_gpu)
            first_on_gpu = &runs[count].chosen;
        threaded |= is_named(runs[count].which, "threads");
        count++;
        start = end + 1;
    }

    if (first_on_gpu)
        bench_gpu->create_context();
    adapter_prepare();
    double start = bench_seconds();
    adapter_init(threaded);
    void *first = bench_malloc(first_on_gpu ? first_on_gpu : &runs[0].chosen, 1);
    bench_startup_seconds = bench_seconds() - start;
    shmem_free(first);
    bench_my_pe = shmem_my_pe();

    for (int i = 0; i < count; i++)
        runs[i].which->run(&runs[i].chosen);

    shmem_barrier_all();
    start = bench_seconds();
    adapter_finalize();
    double finalize_seconds = bench_seconds() - start;
    for (int i = 0; i < count; i++)
        if (is_named(runs[i].which, "lifetime"))
            bench_report_lifetime(&runs[i].chosen, finalize_seconds);
    return EXIT_SUCCESS;
}
