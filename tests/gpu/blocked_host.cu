// Kernels that need the progress thread finish while the program sits in a CUDA call that waits for
// them, holding the driver's locks or the hardware's queues.
#include "gpu.cuh"

#include <functional>
#include <vector>

const int WORDS = 100000;

__global__ void exchange(int *inbox, int *buffer, int round)
{
    delay_us(5000);
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x)
        buffer[i] = round + i + shmem_my_pe();
    shmemx_int_put_block(inbox, buffer, WORDS, pe_after(1));
    shmemx_barrier_all_block();
    shmemx_int_get_block(buffer, inbox, WORDS, shmem_my_pe());
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x)
        KERNEL_CHECK(buffer[i] == round + i + pe_before(1));
    shmemx_int_get_block(buffer, inbox, WORDS, pe_after(1));
    shmemx_barrier_all_block();
}

__global__ void nothing() {}

static void queue_on_many_streams(int *pinned, const int *on_gpu)
{
    for (int i = 0; i < 40; i++) {
        cudaStream_t stream;
        CUDA(cudaStreamCreate(&stream));
        nothing<<<1, 1, 0, stream>>>();
        CUDA(cudaMemcpyAsync(pinned, on_gpu, WORDS * sizeof(int), cudaMemcpyDefault, stream));
        CUDA(cudaStreamDestroy(stream));
    }
}

// The argument picks the blocker that meets the first use of staging.
int main(int argc, char **argv)
{
    shmem_init();
    int *inboxes[] = {(int *)symmetric(WORDS * sizeof(int), 0),
                      (int *)symmetric(WORDS * sizeof(int), SHMEMX_MALLOC_HOST)};
    int *buffers[] = {gpu_array<int>(WORDS), (int *)symmetric(WORDS * sizeof(int), 0)};
    int *pinned, last, round = 0;
    CUDA(cudaMallocHost(&pinned, WORDS * sizeof(int)));
    const std::vector<std::function<void()>> blockers = {
        [&] { CUDA(cudaMemcpy(&last, buffers[0], sizeof last, cudaMemcpyDeviceToHost)); },
        [&] { CUDA(cudaFree(gpu_array<int>(WORDS))); },
        [&] { queue_on_many_streams(pinned, buffers[0]); },
        [&] {
            for (int i = 0; i < 5000; i++)
                nothing<<<1, 1>>>();
        }};

    for (size_t i = 0; i < blockers.size(); i++) {
        const auto &block = blockers[(i + (argc > 1 ? atoi(argv[1]) : 0)) % blockers.size()];
        for (int places = 0; places < 4; places++) {
            int *buffer = buffers[places % 2];
            exchange<<<1, 256>>>(inboxes[places / 2], buffer, round += 1000);
            block();
            finish_kernels();
            copy_now(&last, buffer + WORDS - 1, sizeof last);
            CHECK_EQ(last, round + WORDS - 1 + shmem_my_pe());
        }
    }
    shmem_finalize();
    return 0;
}
