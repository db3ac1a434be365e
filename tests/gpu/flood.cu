// Far more threads post than the ring has slots, over many laps, and nothing is lost.
#include "gpu.cuh"

#include <vector>

const int BLOCKS = 64, THREADS = 512, EACH = 3, COUNT = BLOCKS * THREADS * EACH;

__global__ void put_all(long *words)
{
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < COUNT; i += BLOCKS * THREADS)
        shmem_long_p(&words[i], 10L * i + shmem_my_pe(), pe_after(1));
}

__global__ void get_some(const long *words)
{
    int i = (blockIdx.x * THREADS + threadIdx.x) * EACH;
    KERNEL_CHECK(shmem_long_g(&words[i], pe_after(1)) == 10L * i + shmem_my_pe());
}

int main()
{
    shmem_init();
    shmemx_device_init();
    for (long heap : {SHMEMX_MALLOC_DEVICE, SHMEMX_MALLOC_HOST}) {
        long *words = (long *)symmetric(COUNT * sizeof(long), heap);
        put_all<<<BLOCKS, THREADS>>>(words);
        finish_kernels();
        shmem_barrier_all();
        std::vector<long> received(COUNT);
        copy_now(received.data(), words, COUNT * sizeof(long));
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(received[i], 10L * i + pe_before(1));
        get_some<<<BLOCKS, THREADS>>>(words);
        finish_kernels();
        shmem_free(words);
    }
    shmem_finalize();
    return 0;
}
