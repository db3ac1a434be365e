// The last PE calls shmem_global_exit while kernels wait forever.
//
//     gpu_ending STATUS [waits|polls] [frees] [idle]
#include "gpu/gpu.cuh"

#include <set>
#include <string>
#include <unistd.h>

static void *memory;

static __global__ void await(int *word, bool polls, volatile int *has_started)
{
    *has_started = 1;
    if (!polls)
        shmem_int_wait_until(word, SHMEM_CMP_NE, 0);
    while (*(volatile int *)word == 0)
        continue;
}

static void start_waiting(int *word, bool polls)
{
    volatile int *has_started;
    CUDA(cudaMallocHost((void **)&has_started, sizeof *has_started));
    *has_started = 0;
    await<<<1, 1, 0, new_stream()>>>(word, polls, has_started);
    CUDA(cudaGetLastError());
    while (!*has_started)
        continue;
}

// As the destructor of a static vector on the GPU does.
static void free_memory()
{
    cudaFree(memory);
}

static void outlast_timeout()
{
    sleep(atoi(getenv("SHMEM_TIMEOUT")) + 7);
    puts("the handler has finished");
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    const std::set<std::string> options(argv + 2, argv + argc);
    shmem_init();
    int *word = (int *)shmem_calloc(1, sizeof *word);
    memory = gpu_array<char>(1);
    const bool is_last = shmem_my_pe() == shmem_n_pes() - 1;
    if (!is_last || !options.count("idle"))
        start_waiting(word, options.count("polls"));
    shmem_sync_all();
    if (!is_last) {
        // Under MPS this fails once a peer has ended.
        cudaDeviceSynchronize();
        sleep(1000);
    }
    if (options.count("frees"))
        atexit(free_memory);
    if (options.count("idle"))
        atexit(outlast_timeout);
    shmem_global_exit(atoi(argv[1]));
}
