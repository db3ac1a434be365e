// The cases of hangs.c in which kernels wait.
#include "gpu/gpu.cuh"

#include <shmemx.h>

static __global__ void meet()
{
    if (blockIdx.x == 3)
        shmemx_barrier_all_block();
}

extern "C" void meet_in_kernel(void)
{
    meet<<<5, 1>>>();
    finish_kernels();
}

extern "C" void sum_on_stream(float *terms, size_t count)
{
    shmemx_float_sum_reduce_on_stream(SHMEM_TEAM_WORLD, terms, terms, count, 0);
    finish_kernels();
}
