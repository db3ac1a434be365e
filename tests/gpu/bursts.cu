// Bursts of small host calls on GPU memory, which a lingering kernel serves.
#include "kernels/kernels.cuh"

#include <atomic>
#include <chrono>
#include <thread>

const size_t ROOM = 160 * KIB;

// Around the times at which that kernel leaves.
static void dawdle(uint64_t *dice)
{
    auto pause = std::chrono::nanoseconds(random_below(dice, 8) ? 0 : random_below(dice, 40000));
    for (auto end = std::chrono::steady_clock::now() + pause;
         std::chrono::steady_clock::now() < end;)
        continue;
}

// Each PE has the next one's heap to itself, and keeps a model of it.
static void check_transfers()
{
    byte *remote = zeroed<byte>(ROOM), *fixed = gpu_array<byte>(ROOM);
    byte *relay = zeroed<byte>(ROOM);
    std::vector<byte> model(ROOM), seen(ROOM), bytes = pattern(ROOM, shmem_my_pe());
    upload(fixed, bytes);
    uint64_t dice = test_seed() + shmem_my_pe();
    for (int round = 0; round < 20000; round++) {
        size_t nbytes = round % 2 ? (size_t)1 << random_below(&dice, 4)
                                  : 1 + random_below(&dice, ROOM >> random_below(&dice, 14));
        size_t at = random_below(&dice, ROOM - nbytes + 1) / (round % 2 ? nbytes : 1);
        size_t from = random_below(&dice, ROOM - nbytes + 1);
        at *= round % 2 ? nbytes : 1;
        const byte *source = (random_below(&dice, 2) ? fixed : bytes.data()) + from;
        (random_below(&dice, 4) ? shmem_putmem : shmem_putmem_nbi)(remote + at, source, nbytes,
                                                                   pe_after(1));
        memcpy(&model[at], &bytes[from], nbytes);
        shmem_quiet();
        dawdle(&dice);
        if (random_below(&dice, 2)) {
            shmem_getmem(relay + from, remote + at, nbytes, pe_after(1));
            shmem_getmem(seen.data(), relay + from, nbytes, shmem_my_pe());
        } else {
            shmem_getmem(seen.data(), remote + at, nbytes, pe_after(1));
        }
        CHECK(memcmp(seen.data(), &model[at], nbytes) == 0);
    }
    shmem_getmem(seen.data(), remote, ROOM, pe_after(1));
    CHECK(seen == model);
    finish_everywhere();
}

__global__ void count_up(long *counter, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        shmem_long_atomic_inc(counter, 0);
        delay_us(5);
    }
}

// A command that ran twice or never would show in the total. Runs without a wait change paths.
static void check_atomics()
{
    const int rounds = 5000, threads = 3;
    long *counter = zeroed<long>(1);
    unsigned *own = zeroed<unsigned>(threads);
    count_up<<<1, 1>>>(counter, rounds);
    std::vector<std::thread> callers;
    for (int t = 0; t < threads; t++) {
        callers.emplace_back([=] {
            uint64_t dice = test_seed() + t;
            for (unsigned i = 0, sum = 0; i < rounds; i++) {
                shmem_long_atomic_fetch_inc(counter, 0);
                for (uint64_t run = random_below(&dice, 64) ? 1 : 20; run > 0; run--, sum += 3)
                    shmem_uint_atomic_add(own + t, 3, pe_after(1));
                CHECK_EQ(shmem_uint_atomic_fetch_add(own + t, 1, pe_after(1)), sum++);
                dawdle(&dice);
            }
        });
    }
    for (std::thread &caller : callers)
        caller.join();
    finish_everywhere();
    CHECK_EQ(shmem_long_g(counter, 0), (threads + 1) * rounds * shmem_n_pes());
}

const int WORDS = 1000, ROUNDS = 3000;

__global__ void watch_rounds(const int *data, int *flag)
{
    for (int seen = 0; seen < ROUNDS;) {
        shmem_int_wait_until(flag, SHMEM_CMP_GT, seen);
        seen = shmem_int_atomic_fetch(flag, shmem_my_pe());
        shmem_quiet();
        for (int i = threadIdx.x; i < WORDS; i += blockDim.x)
            KERNEL_CHECK(data[i] >= seen);
    }
}

static void check_order()
{
    int *data = zeroed<int>(WORDS), *flag = zeroed<int>(1);
    watch_rounds<<<1, 64>>>(data, flag);
    for (int round = 1; round <= ROUNDS; round++) {
        std::vector<int> values(WORDS, round);
        shmem_int_put(data, values.data(), WORDS, pe_after(1));
        shmem_fence();
        round % 2 ? shmem_int_p(flag, round, pe_after(1)) : shmem_int_atomic_inc(flag, pe_after(1));
        shmem_fence();
    }
    finish_everywhere();
}

__global__ void __launch_bounds__(1024, 2) meet(shmemx_grid_sync_t *sync)
{
    shmemx_grid_sync(sync);
}

// While a burst goes on without end, a kernel gets the whole GPU, and a device sync returns.
static void check_room()
{
    long *counter = zeroed<long>(1), calls = 0;
    auto *sync = (shmemx_grid_sync_t *)zeroed<uint64_t>(1);
    int multiprocessors, each;
    CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, meet, 1024, 0));
    std::atomic<bool> done(false);
    std::thread caller([&] {
        for (; !done; calls++)
            CHECK_EQ(shmem_long_atomic_fetch_inc(counter, shmem_my_pe()), calls);
    });
    for (int i = 0; i < 300 && shmem_my_pe() == 0; i++) {
        void *arguments[] = {&sync};
        if (i % 2)
            meet<<<multiprocessors * each, 1024>>>(sync);
        else
            CUDA(
                cudaLaunchCooperativeKernel((void *)meet, multiprocessors * each, 1024, arguments));
        finish_kernels();
    }
    shmem_sync_all();
    done = true;
    caller.join();
    finish_everywhere();
}

// The same function on both sides, so that the two need the same split of shared memory.
__global__ void __launch_bounds__(1024, 2) wait_or_wake(volatile int *woken, bool wakes)
{
    if (wakes)
        *woken = 1;
    long long start = clock64();
    while (threadIdx.x == 0 && !*woken && clock64() - start < 2e9)
        continue;
    __syncthreads();
    KERNEL_CHECK(*woken);
}

// Beside a kernel that leaves little room, host calls must not keep out the kernel that it awaits.
static void check_beside()
{
    struct {
        int per_multiprocessor, threads, shared_bytes, shared_percent;
    } shapes[] = {{1, 32, 0, 0},
                  {1, 1024, 0, 100},
                  {1, 32, 0, cudaSharedmemCarveoutDefault},
                  {3, 256, 48 << 10, 100},
                  {2, 992, 0, 50}};
    long *word = zeroed<long>(1), calls = 0;
    int multiprocessors, *woken = zeroed<int>(1);
    cudaStream_t first = new_stream(), second = new_stream();
    CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    for (auto shape : shapes) {
        if (shmem_my_pe() != 0)
            break;
        upload(woken, {0});
        CUDA(cudaFuncSetAttribute(wait_or_wake, cudaFuncAttributePreferredSharedMemoryCarveout,
                                  shape.shared_percent));
        fprintf(stderr, "blocks of %d threads\n", shape.threads);
        wait_or_wake<<<multiprocessors * shape.per_multiprocessor, shape.threads,
                       shape.shared_bytes, first>>>(woken, false);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        for (int i = 0; i < 20; i++)
            shmem_long_p(word, ++calls, 0);
        CHECK_EQ(shmem_long_g(word, 0), calls);
        wait_or_wake<<<1, 32, shape.shared_bytes, second>>>(woken, true);
        finish_kernels();
    }
    finish_everywhere();
}

int main(int, char **argv)
{
    shmem_init();
    shmemx_device_init();
    run_cases(argv + 1, {{"transfers", check_transfers},
                         {"atomics", check_atomics},
                         {"order", check_order},
                         {"room", check_room},
                         {"beside", check_beside}});
    shmem_finalize();
    return 0;
}
