/* Runs the benchmark that the program is named after, or those that the arguments name. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_RUNS 128
#define MIB ((size_t)1 << 20)

typedef struct {
    const char *name;
    void (*run)(const options *chosen);
    size_t max_size, blocks, threads;
    const char *summary;
} benchmark;

static const benchmark benchmarks[] = {
    {"latency", bench_latency, 4 * MIB, 1, 256,
     "one transfer and a quiet at a time; a host get needs no quiet"},
    {"bandwidth", bench_bandwidth, 32 * MIB, 16, 1024,
     "non-blocking transfers, then one quiet; a kernel's scopes share each transfer"},
    {"stream_latency", bench_stream_latency, 128 * MIB, 1, 1,
     "a delay kernel, then a transfer on its stream or from the host"},
    {"barrier", bench_barrier, 1, 1, 256, "barrier_all"},
    {"allocation", bench_allocation, 4096, 1, 1, "malloc and free of the last size"},
    {"startup", bench_startup, 1, 1, 1, "init and the first malloc, once a CUDA context exists"},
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
    return run->chosen.on_gpu || run->chosen.origins != 1 << FROM_HOST ||
           run->which->run == bench_stream_latency;
}

static request read_request(int argc, char **argv)
{
    const benchmark *which = argc > 0 ? find(argv[0]) : NULL;
    if (!which)
        usage(stderr);
    bool delayed = which->run == bench_stream_latency;
    request run = {which,
                   {.label = "",
                    .min_size = 1,
                    .max_size = which->max_size,
                    .size_factor = 2,
                    .warmup = 10,
                    .repeats = 5,
                    .blocks = which->blocks,
                    .threads = which->threads,
                    .cycles = 1000,
                    .origins = 1 << FROM_HOST | delayed << FROM_STREAM,
                    .directions = 1 << PUT | !delayed << GET}};
    options_parse(&run.chosen, argc, argv);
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
        count++;
        start = end + 1;
    }

    if (first_on_gpu)
        bench_gpu->create_context();
    adapter_prepare();
    double start = bench_seconds();
    adapter_init();
    void *first = bench_malloc(first_on_gpu ? first_on_gpu : &runs[0].chosen, 1);
    bench_startup_seconds = bench_seconds() - start;
    shmem_free(first);

    for (int i = 0; i < count; i++)
        runs[i].which->run(&runs[i].chosen);
    adapter_finalize();
    return EXIT_SUCCESS;
}
