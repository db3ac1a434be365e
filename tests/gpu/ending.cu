// The last PE calls shmem_global_exit while kernels wait forever.
//
//     gpu_ending STATUS [waits|polls] [frees] [idle|saves|releases|joins]
//
// With one of the last four, the caller itself has no kernel.
#include "gpu/gpu.cuh"

#include <set>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

static const size_t WORDS = 8 << 20;

static void *memory, *symmetric_memory;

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

static void save_state()
{
    std::vector<int> state(WORDS, 7), saved(WORDS);
    shmem_int_put((int *)symmetric_memory, state.data(), WORDS, shmem_my_pe());
    shmem_quiet();
    shmem_int_get(saved.data(), (int *)symmetric_memory, WORDS, shmem_my_pe());
    CHECK(saved == state);
    puts("the handler has finished");
}

static void release_all()
{
    shmem_free(symmetric_memory);
    shmem_finalize();
    CUDA(cudaFree(memory));
    puts("the handler has finished");
}

// CUDA's own threads must not count as work.
static void join_waiter()
{
    static int never_set;
    std::thread([] { shmem_int_wait_until(&never_set, SHMEM_CMP_NE, 0); }).join();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    const std::set<std::string> options(argv + 2, argv + argc);
    shmem_init();
    int *word = (int *)shmem_calloc(WORDS, sizeof *word);
    memory = gpu_array<char>(1);
    symmetric_memory = word;
    const auto idle_handler = options.count("idle")       ? outlast_timeout
                              : options.count("saves")    ? save_state
                              : options.count("releases") ? release_all
                              : options.count("joins")    ? join_waiter
                                                          : nullptr;
    const bool is_last = shmem_my_pe() == shmem_n_pes() - 1;
    if (!is_last || !idle_handler)
        start_waiting(word, options.count("polls"));
    shmem_sync_all();
    if (!is_last) {
        // Under MPS this fails once a peer has ended.
        cudaDeviceSynchronize();
        sleep(1000);
    }
    if (options.count("frees"))
        atexit(free_memory);
    if (idle_handler)
        atexit(idle_handler);
    shmem_global_exit(atoi(argv[1]));
}
