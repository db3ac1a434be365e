// A sum of bfloat16 with a residual and RMSNorm in the same kernel.
#include "collective.h"
#include "gpu.cuh"

namespace gpu
{

#ifdef BENCH_CAUSEWAY

typedef shmemx_bfloat16_t Item;
const float epsilon = 1e-5f, first_residual = 2, every_weight = 0.5f;

__global__ void reset_layer(Item *residual, size_t count, Item *weight, size_t width)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        residual[i] = first_residual, weight[i % width] = every_weight;
}

// A thread for each row.
__global__ void check_rows(collective work, const Item *residual, size_t width)
{
    size_t first = blockIdx.x * width;
    float squares = 0;
    for (size_t i = first; i < first + width; i++) {
        float hidden = bench_dest_value(&work, i) + first_residual;
        squares += hidden * hidden;
        mismatch |= (float)residual[i] != hidden;
    }
    for (size_t i = first; i < first + width; i++) {
        float normed = (float)residual[i] * every_weight / sqrtf(squares / width + epsilon);
        mismatch |= !(fabsf((float)((Item *)work.dest)[i] - normed) <= normed / 128);
    }
}

// The residual grows with each call, so the data is checked on one more.
double normed_sums(const collective *work, size_t iterations)
{
    size_t width = work->chosen->width, rows = work->count / width;
    Item *residual = (Item *)new_buffer(work->chosen, (work->count + width) * sizeof(Item));
    Item *weight = residual + work->count;
    auto reset = [&] { reset_layer<<<64, 256, 0, stream>>>(residual, work->count, weight, width); };
    auto call = [&] {
        shmemx_bfloat16_sum_rmsnorm_on_stream(SHMEM_TEAM_WORLD, (Item *)work->dest, residual,
                                              (Item *)work->source, weight, rows, width, epsilon,
                                              stream);
    };
    reset();
    double seconds = time_calls(work->chosen, iterations, call);
    reset();
    call();
    check_rows<<<rows, 1, 0, stream>>>(*work, residual, width);
    check(cudaStreamSynchronize(stream));
    if (found_mismatch())
        bench_fail("wrong data on PE %d after an rmsnorm of %zu rows", work->pe, rows);
    free_buffer(work->chosen, residual);
    return seconds;
}

#else

double normed_sums(const collective *, size_t)
{
    bench_fail("this library lacks rmsnorm");
}

#endif

} // namespace gpu
