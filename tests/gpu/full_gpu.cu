// Host calls complete beside a kernel that fills the GPU and waits for them.
#include "gpu.cuh"

#include <vector>

const int WORDS = 300000;

__global__ void __launch_bounds__(1024) occupy(const volatile int *flag, int round)
{
    while (*flag != round)
        continue;
}

int main()
{
    shmem_init();
    int *data = (int *)symmetric(WORDS * sizeof(int), 0),
        *flag = (int *)shmem_calloc(1, sizeof(int));
    int *source = gpu_array<int>(WORDS + 1), *fetched = gpu_array<int>(WORDS);
    int multiprocessors, device, last = shmem_n_pes() - 1;
    CUDA(cudaGetDevice(&device));
    CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));

    std::vector<int> values(WORDS + 1), result(WORDS);
    for (int round = 1; round <= 4; round++) {
        for (int i = 0; i <= WORDS; i++)
            values[i] = i < WORDS ? round * i : round;
        copy_now(source, values.data(), (WORDS + 1) * sizeof(int));
        shmem_barrier_all();
        if (shmem_my_pe() == last)
            occupy<<<4 * multiprocessors, 1024>>>(flag, round);
        shmem_barrier_all();
        if (shmem_my_pe() == 0) {
            for (int at = 0; at < WORDS; at += WORDS / 100)
                shmem_int_put_nbi(data + at, source + at, WORDS / 100, last);
            shmem_quiet();
            shmem_int_get(fetched, data, WORDS, last);
            shmem_int_put(flag, source + WORDS, 1, last);
        }
        finish_kernels();
        shmem_barrier_all();
        copy_now(result.data(), shmem_my_pe() == 0 ? fetched : data, WORDS * sizeof(int));
        for (int i = 0; i < WORDS; i++)
            CHECK_EQ(result[i], round * i);
    }
    shmem_finalize();
    return 0;
}
