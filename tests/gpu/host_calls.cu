// Host atomics, signals and strided calls on the device heap, with local buffers on the GPU, while
// a kernel waits for them. PE 0 calls, and the last PE runs the kernel.
#include "gpu.cuh"

#include <initializer_list>
#include <unistd.h>

const int ELEMENTS = 600, BLOCK = 3, STRIDE = 5;

struct Target {
    uint64_t signal;
    long counter;
    unsigned bits;
    int scattered[2 * ELEMENTS], blocks[ELEMENTS / BLOCK * STRIDE], message[ELEMENTS];
};

struct Local {
    long fetched[2];
    int source[ELEMENTS], gathered[ELEMENTS], blocks[ELEMENTS];
};

// The bounds keep the registers few enough for the kernel to take every thread of the GPU.
__global__ void __launch_bounds__(1024, 2)
    await(const volatile uint64_t *signal, uint64_t value, bool helps, volatile int *started)
{
    *started = 1;
    while (*signal != value)
        if (helps)
            shmemx_progress();
}

static int last_pe()
{
    return shmem_n_pes() - 1;
}

// Collective. A kernel that leaves room for others need not help.
static void start_kernel(const uint64_t *signal, uint64_t value, bool fills, volatile int *started)
{
    int multiprocessors, device;
    CUDA(cudaGetDevice(&device));
    CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    shmem_barrier_all();
    if (shmem_my_pe() == last_pe()) {
        *started = 0;
        await<<<fills ? 4 * multiprocessors : 1, fills ? 1024 : 1>>>(signal, value, fills, started);
        CUDA(cudaGetLastError());
        while (!*started)
            usleep(100);
    }
    shmem_barrier_all();
}

// The signal is 7 after the last call, and not before.
static void make_calls(Target *target, Local *local, int pe)
{
    shmem_long_atomic_set(&target->counter, 10, pe);
    shmem_fence();
    shmem_long_atomic_add(&target->counter, 5, pe);
    shmem_uint_atomic_or(&target->bits, 12, pe);
    shmem_quiet();
    CHECK_EQ(shmem_long_atomic_compare_swap(&target->counter, 15, 20, pe), 15);
    CHECK_EQ(shmem_uint_atomic_fetch_xor(&target->bits, 10, pe), 12);
    shmem_long_atomic_fetch_add_nbi(&local->fetched[0], &target->counter, 3, pe);
    shmem_quiet();
    shmem_long_atomic_fetch_nbi(&local->fetched[1], &target->counter, pe);

    shmem_int_iput(target->scattered, local->source, 2, 1, ELEMENTS, pe);
    shmem_int_ibput(target->blocks, local->source, STRIDE, BLOCK, BLOCK, ELEMENTS / BLOCK, pe);
    shmem_quiet();
    shmem_int_iget(local->gathered, target->scattered, 1, 2, ELEMENTS, pe);
    shmem_int_ibget(local->blocks, target->blocks, BLOCK, STRIDE, BLOCK, ELEMENTS / BLOCK, pe);

    shmem_signal_set(&target->signal, 2, pe);
    shmem_fence();
    shmem_signal_add(&target->signal, 1, pe);
    shmem_quiet();
    CHECK_EQ(shmem_uint64_atomic_fetch(&target->signal, pe), 3);
    shmem_int_put_signal(target->message, local->source, ELEMENTS, &target->signal, 4,
                         SHMEM_SIGNAL_ADD, pe);
}

static void check_results(const Target *target, const Local *local)
{
    static Target theirs;
    static Local mine;
    shmem_getmem(&theirs, target, sizeof theirs, last_pe());
    copy_now(&mine, local, sizeof mine);
    CHECK(theirs.signal == 7 && theirs.counter == 23 && theirs.bits == 6);
    CHECK(mine.fetched[0] == 20 && mine.fetched[1] == 23);
    for (int i = 0; i < ELEMENTS; i++) {
        CHECK(theirs.scattered[2 * i] == i + 1 && theirs.scattered[2 * i + 1] == 0);
        CHECK(theirs.message[i] == i + 1 && mine.gathered[i] == i + 1 && mine.blocks[i] == i + 1);
    }
    for (int i = 0; i < ELEMENTS / BLOCK * STRIDE; i++)
        CHECK_EQ(theirs.blocks[i], i % STRIDE < BLOCK ? i / STRIDE * BLOCK + i % STRIDE + 1 : 0);
}

static void check_calls(bool fills, int *started)
{
    static Local initial;
    for (int i = 0; i < ELEMENTS; i++)
        initial.source[i] = i + 1;
    Target *target = (Target *)shmem_calloc(1, sizeof(Target));
    Local *local = gpu_array<Local>(1);
    copy_now(local, &initial, sizeof initial);

    start_kernel(&target->signal, 7, fills, started);
    if (shmem_my_pe() == 0)
        make_calls(target, local, last_pe());
    if (shmem_my_pe() == last_pe())
        CHECK_EQ(shmem_signal_wait_until(&target->signal, SHMEM_CMP_GT, 3), 7);
    finish_kernels();
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        check_results(target, local);
    shmem_free(target);
    CUDA(cudaFree(local));
}

// The target's host cannot help, since its copy waits for the kernel.
static void check_blocked_target(bool fills, int *started)
{
    uint64_t *signal = (uint64_t *)shmem_calloc(1, sizeof *signal), found;
    start_kernel(signal, 5, fills, started);
    if (shmem_my_pe() == 0) {
        usleep(30000);
        shmem_signal_add(signal, 5, last_pe());
    } else if (shmem_my_pe() == last_pe()) {
        CUDA(cudaMemcpy(&found, signal, sizeof found, cudaMemcpyDeviceToHost));
        CHECK_EQ(found, 5);
    }
    finish_kernels();
    shmem_free(signal);
}

int main()
{
    int *started;
    shmem_init();
    shmemx_device_init();
    CUDA(cudaMallocHost(&started, sizeof *started));
    for (bool fills : {true, false}) {
        if (shmem_n_pes() > 1)
            check_blocked_target(fills, started);
        check_calls(fills, started);
    }
    shmem_finalize();
    return 0;
}
