// The data of collectives in GPU memory.
#include "collective.h"
#include "gpu.cuh"

namespace gpu
{

__global__ void __launch_bounds__(256) visit_numbers(collective work, bool write)
{
    size_t first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
    if (write)
        bench_fill_numbers(&work, first, step);
    if (write || !bench_numbers_match(&work, first, step))
        mismatch = !write;
}

static void visit(const collective *work, bool write)
{
    visit_numbers<<<512, 256, 0, stream>>>(*work, write);
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));
}

void fill_numbers(const collective *work)
{
    visit(work, true);
}

bool numbers_match(const collective *work)
{
    visit(work, false);
    return !found_mismatch();
}

} // namespace gpu
