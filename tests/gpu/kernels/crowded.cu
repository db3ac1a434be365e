// Kernels that leave no room for another thread still get what they wait for.
#include "kernels.cuh"

#include <chrono>
#include <thread>

// Two such blocks take every thread slot of a multiprocessor.
const int THREADS = 1024;
#define FILLS __global__ __launch_bounds__(THREADS, 2)

const size_t DATA = 64 * KIB;
const int FILLER = 1, OTHER = 0;

struct Scene {
    uint64_t *signal;
    byte *data;
    const byte *expected;
    unsigned *arrivals;
    volatile int *resident; // pinned
};

static Scene scene;

static __device__ void arrive(const Scene &s)
{
    if (threadIdx.x == 0 && atomicInc(s.arrivals, gridDim.x - 1) == gridDim.x - 1)
        *s.resident = true;
}

static __device__ void check_data(const Scene &s)
{
    __syncthreads();
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < DATA; i += gridDim.x * THREADS)
        KERNEL_CHECK(s.data[i] == s.expected[i]);
}

// A thread of every warp waits.
static FILLS void wait_in_library(Scene s, uint64_t wanted)
{
    arrive(s);
    if (threadIdx.x % 32 == 0)
        KERNEL_CHECK(shmem_signal_wait_until(s.signal, SHMEM_CMP_GE, wanted) == wanted);
    check_data(s);
}

template <bool Progress> FILLS void wait_in_own_loop(Scene s, uint64_t wanted)
{
    arrive(s);
    if (threadIdx.x == 0) {
        KERNEL_CHECK(eventually([&] {
            if (Progress)
                shmemx_progress();
            return *(volatile uint64_t *)s.signal == wanted;
        }));
        __threadfence_system();
    }
    check_data(s);
}

const int ADDS = 4;

// No block leaves before the other PE's have all had their turns.
static FILLS void add_to_each_other(Scene s, unsigned *times_seen)
{
    uint64_t *counter = s.signal + 1, total = gridDim.x * ADDS;
    arrive(s);
    if (threadIdx.x == 0) {
        shmem_signal_wait_until(s.signal, SHMEM_CMP_EQ, 1);
        for (int i = 0; i < ADDS; i++) {
            uint64_t ticket = shmem_uint64_atomic_fetch_add(counter, 1, pe_after(1));
            KERNEL_CHECK(ticket < total && atomicAdd(&times_seen[ticket], 1) == 0);
        }
        shmem_uint64_wait_until(counter, SHMEM_CMP_EQ, total);
    }
    __syncthreads();
}

template <class Kernel> static int blocks_to_fill(Kernel kernel)
{
    int device, multiprocessors, slots, each;
    CUDA(cudaGetDevice(&device));
    CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    CUDA(cudaDeviceGetAttribute(&slots, cudaDevAttrMaxThreadsPerMultiProcessor, device));
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, THREADS, 0));
    if (slots % THREADS != 0)
        shmem_global_exit(EXIT_SKIP);
    CHECK_EQ(each * THREADS, slots);
    return each * multiprocessors;
}

static void await_residency()
{
    using namespace std::chrono;
    CUDA(cudaGetLastError());
    for (auto start = steady_clock::now(); !*scene.resident; std::this_thread::yield())
        CHECK(steady_clock::now() - start < seconds(20));
    *scene.resident = false;
}

// `send` runs on the sender's host while the GPU is full. It must turn zeros into `expected`, and
// then bring the signal to `wanted`.
template <class Send>
static void check_arrival(void (*kernel)(Scene, uint64_t), int sender,
                          const std::vector<byte> &expected, uint64_t wanted, Send send)
{
    int blocks = blocks_to_fill(kernel);
    upload((byte *)scene.expected, expected);
    reset(scene.data, DATA);
    reset(scene.signal, 1);
    if (shmem_my_pe() == FILLER) {
        kernel<<<blocks, THREADS>>>(scene, wanted);
        await_residency();
    }
    shmem_barrier_all();
    if (shmem_my_pe() == sender) {
        send();
        shmem_quiet();
    }
    if (shmem_my_pe() == FILLER)
        finish_kernels();
    shmem_barrier_all();
}

static void check_adds(void (*kernel)(Scene, uint64_t), int sender)
{
    const int adds = 20;
    std::vector<byte> data = pattern(DATA, sender);
    check_arrival(kernel, sender, data, 2 * adds + 1, [&] {
        for (int i = 0; i < adds; i++)
            CHECK_EQ(shmem_uint64_atomic_fetch_inc(scene.signal, FILLER), i);
        for (int i = 0; i < adds; i++)
            shmem_signal_add(scene.signal, 1, FILLER);
        shmem_putmem_signal(scene.data, data.data(), DATA, scene.signal, 1, SHMEM_SIGNAL_ADD,
                            FILLER);
    });
}

static void check_own_put()
{
    std::vector<byte> data = pattern(DATA, 2);
    for (const byte *source : {(const byte *)data.data(), scene.expected}) {
        check_arrival(wait_in_library, FILLER, data, 5, [&] {
            shmem_putmem(scene.data, source, DATA, FILLER);
            shmem_fence();
            shmem_uint64_p(scene.signal, 5, FILLER);
        });
    }
}

static void check_own_signal()
{
    std::vector<byte> data = pattern(DATA, 3);
    check_arrival(wait_in_library, FILLER, data, 5, [&] {
        shmem_putmem_signal(scene.data, data.data(), DATA, scene.signal, 5, SHMEM_SIGNAL_SET,
                            FILLER);
    });
    check_adds(wait_in_library, FILLER);
}

static void check_two_kernels()
{
    int blocks = blocks_to_fill(add_to_each_other) / 2;
    unsigned *times_seen = reset(gpu_array<unsigned>(blocks * ADDS), blocks * ADDS);
    reset(scene.signal, 2);
    add_to_each_other<<<blocks, THREADS>>>(scene, times_seen);
    await_residency();
    shmem_barrier_all();
    shmem_signal_set(scene.signal, 1, shmem_my_pe());
    finish_everywhere();
    CHECK_EQ(download(scene.signal, 2)[1], blocks * ADDS);
}

// More stores than the AMO queue holds, and no thread to apply them: a put must not need one.
static void check_burst()
{
    const size_t stores = 6000, words = DATA / 8;
    auto width_of = [](size_t i) { return (size_t)1 << scramble(i) % 4; };
    auto place_of = [&](size_t i) { return i * 2731 % words * 8 + i * width_of(i) % 8; };
    std::vector<byte> expected(DATA);
    for (size_t i = 0; i < stores; i++)
        fill_pattern(&expected[place_of(i)], width_of(i), i);

    check_arrival(wait_in_own_loop<false>, OTHER, expected, 1, [&] {
        for (size_t i = 0; i < stores; i++) {
            void *dest = scene.data + place_of(i);
            uint64_t value = 0;
            fill_pattern(&value, width_of(i), i);
            if (width_of(i) == 1)
                shmem_uint8_p((uint8_t *)dest, value, FILLER);
            else if (width_of(i) == 2)
                shmem_uint16_p((uint16_t *)dest, value, FILLER);
            else if (width_of(i) == 4)
                shmem_uint32_p((uint32_t *)dest, value, FILLER);
            else
                shmem_uint64_p((uint64_t *)dest, value, FILLER);
        }
        shmem_fence();
        shmem_uint64_p(scene.signal, 1, FILLER);
    });
}

int main(int, char **argv)
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), 2);
    scene = {zeroed<uint64_t>(2), zeroed<byte>(DATA), gpu_array<byte>(DATA),
             reset(gpu_array<unsigned>(1), 1), nullptr};
    CUDA(cudaMallocHost((void **)&scene.resident, sizeof(int)));
    *scene.resident = false;
    run_cases(argv + 1, {{"peer-signal", [] { check_adds(wait_in_library, OTHER); }},
                         {"own-put", check_own_put},
                         {"own-signal", check_own_signal},
                         {"two-kernels", check_two_kernels},
                         {"progress", [] { check_adds(wait_in_own_loop<true>, OTHER); }},
                         {"burst", check_burst}});
    shmem_finalize();
    return 0;
}
