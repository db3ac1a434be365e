#include "bench.h"

const gpu_benchmarks *const bench_gpu = NULL;
