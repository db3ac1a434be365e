// Transfers of 4 GiB + 1 byte that cross a border between chunks, and a GPU that runs out for one
// PE.
#include "gpu.cuh"

const size_t HUGE_BYTES = 4 * GIB + 1;

__global__ void fill(unsigned char *block, uint64_t salt)
{
    for (size_t i = blockIdx.x * 1024 + threadIdx.x; i <= HUGE_BYTES; i += gridDim.x * 1024)
        block[i] = pattern_byte(salt, i);
}

// The byte after the transfer keeps its old value.
__global__ void verify(const unsigned char *block, uint64_t salt, uint64_t old_salt)
{
    for (size_t i = blockIdx.x * 1024 + threadIdx.x; i <= HUGE_BYTES; i += gridDim.x * 1024)
        KERNEL_CHECK(block[i] == pattern_byte(i < HUGE_BYTES ? salt : old_salt, i));
}

__global__ void put_by_block(unsigned char *block)
{
    shmemx_putmem_block(block, block, HUGE_BYTES, 1);
}

template <class Transfer> static void check_transfer(unsigned char *block, int from, Transfer run)
{
    static uint64_t salt;
    salt += 2;
    fill<<<512, 1024>>>(block, salt + shmem_my_pe());
    finish_kernels();
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        run();
    finish_kernels();
    shmem_barrier_all();
    verify<<<512, 1024>>>(block, salt + from, salt + shmem_my_pe());
    finish_kernels();
}

static void check_exhaustion()
{
    size_t available, total;
    void *hog = nullptr;
    int gpus;
    CUDA(cudaGetDeviceCount(&gpus));
    CUDA(cudaMemGetInfo(&available, &total));
    if (shmem_my_pe() == 1)
        CUDA(cudaMalloc(&hog, available - 3 * GIB));
    shmem_barrier_all();
    // On a shared GPU, this fits for one of the two.
    CHECK(!shmem_malloc(gpus == 1 ? 2 * GIB : 4 * GIB));
    shmem_free(symmetric(GIB, 0));
    CUDA(cudaFree(hog));
    shmem_barrier_all();
}

int main()
{
    shmem_init();
    symmetric(MIB, 0);
    check_exhaustion();
    auto *block = (unsigned char *)symmetric(HUGE_BYTES + 1, 0);
    check_transfer(block, 0, [&] { put_by_block<<<1, 1024>>>(block); });
    check_transfer(block, 1, [&] { shmem_getmem(block, block, HUGE_BYTES, 1); });
    if (expect_mapped(pe_after(1)))
        check_transfer(block, 0, [&] { shmemx_putmem_on_stream(block, block, HUGE_BYTES, 1, 0); });
    shmem_finalize();
    return 0;
}
