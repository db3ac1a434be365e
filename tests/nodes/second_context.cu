// A second context would hold another copy of the program's arrays, so a mapped job makes none.
#include "gpu/gpu.cuh"

__device__ char array[512 * MIB];

static __global__ void use(uint64_t *signal)
{
    shmem_signal_add(signal, ++array[0], 0);
}

static size_t free_bytes()
{
    size_t available, total;
    CUDA(cudaMemGetInfo(&available, &total));
    return available;
}

int main()
{
    void *address;
    shmem_init();
    CUDA(cudaGetSymbolAddress(&address, array));
    size_t before = free_bytes();
    uint64_t *signal = (uint64_t *)shmem_calloc(1, sizeof *signal);
    use<<<1, 1>>>(signal);
    finish_kernels();
    CHECK_EQ(shmem_signal_fetch(signal), 1);
    CHECK(before - free_bytes() < sizeof array);
    shmem_finalize();
    return 0;
}
