// Atomics from kernels, on each kind of symmetric memory.
#include "calls.h"
#include "kernels.cuh"

#include <algorithm>

// Each thread has a word between two guards.
const int THREADS = 8, WORDS = 3 * THREADS;

static uint64_t global_words[WORDS];

static std::vector<uint64_t *> every_memory()
{
    return {zeroed<uint64_t>(WORDS), zeroed<uint64_t>(WORDS, SHMEMX_MALLOC_HOST), global_words};
}

template <class T> struct Target {
    T *word;
    bool by_fence;
    int pe = pe_after(1);

    // Also orders the last update before the next.
    __device__ __noinline__ bool holds(T value) const
    {
        by_fence ? shmem_fence() : shmem_quiet();
        return shmem_atomic_fetch(word, pe) == value;
    }
};

static __device__ __noinline__ void quiet()
{
    shmem_quiet();
}

template <class T> __device__ void check_exchanges(const Target<T> &t, T a, T b)
{
    T old = 0;
    KERNEL_CHECK(t.holds(0));
    shmem_atomic_set(t.word, a, t.pe);
    KERNEL_CHECK(t.holds(a));
    KERNEL_CHECK(shmem_atomic_swap(t.word, b, t.pe) == a);
    shmem_atomic_fetch_nbi(&old, t.word, t.pe);
    quiet();
    KERNEL_CHECK(old == b);
    old = 0;
    shmem_atomic_swap_nbi(&old, t.word, a, t.pe);
    quiet();
    KERNEL_CHECK(old == b && t.holds(a));
}

// The word holds `a` before and after. One comparison differs in the top bit alone.
template <class T> __device__ void check_compare_swap(const Target<T> &t, T a, T b)
{
    T old = 0, top = T(1) << (8 * sizeof(T) - 1);
    KERNEL_CHECK(shmem_atomic_compare_swap(t.word, a ^ top, b, t.pe) == a && t.holds(a));
    KERNEL_CHECK(shmem_atomic_compare_swap(t.word, a, b, t.pe) == a && t.holds(b));
    shmem_atomic_compare_swap_nbi(&old, t.word, b ^ 1, a, t.pe);
    quiet();
    KERNEL_CHECK(old == b && t.holds(b));
    old = 0;
    shmem_atomic_compare_swap_nbi(&old, t.word, b, a, t.pe);
    quiet();
    KERNEL_CHECK(old == b && t.holds(a));
}

// The first increment wraps, and must not carry into a neighbour.
template <class T> __device__ void check_sums(const Target<T> &t, T a, T b)
{
    T old = 0;
    shmem_atomic_swap(t.word, ~T(0), t.pe);
    shmem_atomic_inc(t.word, t.pe);
    KERNEL_CHECK(t.holds(0));
    KERNEL_CHECK(shmem_atomic_fetch_inc(t.word, t.pe) == 0);
    shmem_atomic_fetch_inc_nbi(&old, t.word, t.pe);
    quiet();
    KERNEL_CHECK(old == 1 && t.holds(2));
    shmem_atomic_add(t.word, a, t.pe);
    KERNEL_CHECK(t.holds(2 + a));
    KERNEL_CHECK(shmem_atomic_fetch_add(t.word, b, t.pe) == 2 + a);
    shmem_atomic_fetch_add_nbi(&old, t.word, -a, t.pe);
    quiet();
    KERNEL_CHECK(old == 2 + a + b && t.holds(2 + b));
}

template <class T> __device__ void check_bitwise(const Target<T> &t, T now)
{
    T old = 0, mask = now;
    auto next_mask = [&] { return mask = scramble(mask); };
    shmem_atomic_swap(t.word, now, t.pe);
    shmem_atomic_and(t.word, next_mask(), t.pe);
    KERNEL_CHECK(t.holds(now &= mask));
    shmem_atomic_or(t.word, next_mask(), t.pe);
    KERNEL_CHECK(t.holds(now |= mask));
    shmem_atomic_xor(t.word, next_mask(), t.pe);
    KERNEL_CHECK(t.holds(now ^= mask));
    KERNEL_CHECK(shmem_atomic_fetch_and(t.word, next_mask(), t.pe) == now && t.holds(now &= mask));
    KERNEL_CHECK(shmem_atomic_fetch_or(t.word, next_mask(), t.pe) == now && t.holds(now |= mask));
    KERNEL_CHECK(shmem_atomic_fetch_xor(t.word, next_mask(), t.pe) == now && t.holds(now ^= mask));
    shmem_atomic_fetch_and_nbi(&old, t.word, next_mask(), t.pe);
    quiet();
    KERNEL_CHECK(old == now && t.holds(now &= mask));
    shmem_atomic_fetch_or_nbi(&old, t.word, next_mask(), t.pe);
    quiet();
    KERNEL_CHECK(old == now && t.holds(now |= mask));
    shmem_atomic_fetch_xor_nbi(&old, t.word, next_mask(), t.pe);
    quiet();
    KERNEL_CHECK(old == now && t.holds(now ^= mask));
}

// The word holds `a`. All sums are exact.
template <class T> __device__ void check_float_sums(const Target<T> &t, T a, T b)
{
    T old = 0;
    if constexpr (std::is_same_v<T, float>) {
        shmemx_float_atomic_add(t.word, b, t.pe);
        KERNEL_CHECK(t.holds(a + b));
        KERNEL_CHECK(shmemx_float_atomic_fetch_add(t.word, b, t.pe) == a + b);
        shmemx_float_atomic_fetch_add_nbi(&old, t.word, -a, t.pe);
    } else {
        shmemx_double_atomic_add(t.word, b, t.pe);
        KERNEL_CHECK(t.holds(a + b));
        KERNEL_CHECK(shmemx_double_atomic_fetch_add(t.word, b, t.pe) == a + b);
        shmemx_double_atomic_fetch_add_nbi(&old, t.word, -a, t.pe);
    }
    quiet();
    KERNEL_CHECK(old == a + b + b && t.holds(b + b));
}

template <class T> __global__ void operate(T *words, bool by_fence)
{
    Target<T> t = {words + 3 * threadIdx.x + 1, by_fence};
    if constexpr (std::is_integral_v<T>) {
        T a = scramble(threadIdx.x + THREADS * t.pe), b = scramble(a);
        check_exchanges(t, a, b);
        check_compare_swap(t, a, b);
        check_sums(t, a, b);
        check_bitwise(t, a);
    } else {
        T a = (sizeof(T) == 8 ? 0x1p40 : 0x1p10) + threadIdx.x + 0.5, b = -3.25 - t.pe;
        check_exchanges(t, a, b);
        check_float_sums(t, a, b);
    }
}

template <class T> static void check_type(uint64_t *memory)
{
    for (bool by_fence : {false, true}) {
        operate<<<1, THREADS>>>(reset((T *)memory, WORDS), by_fence);
        finish_everywhere();
        std::vector<T> words = download((T *)memory, WORDS);
        for (int i = 0; i < WORDS; i++)
            CHECK_EQ(words[i] != 0, i % 3 == 1);
    }
}

void check_atomics()
{
    for (uint64_t *memory : every_memory()) {
        check_type<uint32_t>(memory);
        check_type<uint64_t>(memory);
        check_type<float>(memory);
        check_type<double>(memory);
    }
}

const int ADDERS = 64, TURNS = 12, HOST_TURNS = 64, TICKETS = ADDERS * TURNS + HOST_TURNS;

// Returns a value that no other turn gets.
template <class T> __host__ __device__ T take_turn(T *counter, double *sum)
{
    shmem_atomic_add(counter, 2, 0);
    shmemx_double_atomic_add(sum, 0.5, 0);
    return shmem_atomic_fetch_add(counter, 1, 0);
}

// The delay keeps a mapped PE's kernel going for as long as the others take.
template <class T> __global__ void take_turns(T *counter, double *sum, T *tickets)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < ADDERS * TURNS; i += ADDERS) {
        tickets[i] = take_turn(counter, sum);
        delay_us(1000);
    }
}

template <class T> static void check_counter_of(uint64_t *memory)
{
    size_t total = shmem_n_pes() * TICKETS;
    static T *on_gpu = gpu_array<T>(TICKETS), *all = zeroed<T>(total, SHMEMX_MALLOC_HOST);
    T *counter = (T *)reset(memory, WORDS), *mine = all + shmem_my_pe() * TICKETS;
    double *sum = (double *)memory + 1;

    take_turns<<<ADDERS / 32, 32>>>(counter, sum, on_gpu);
    for (int i = ADDERS * TURNS; i < TICKETS; i++)
        mine[i] = take_turn(counter, sum);
    finish_everywhere();
    CHECK_EQ(shmem_atomic_fetch(counter, 0), 3 * total);
    CHECK(shmem_atomic_fetch(sum, 0) == 0.5 * total);

    copy_now(mine, on_gpu, ADDERS * TURNS * sizeof(T));
    if (shmem_my_pe() != 0)
        shmem_put(mine, mine, TICKETS, 0);
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        std::sort(all, all + total);
        CHECK(std::adjacent_find(all, all + total) == all + total && all[total - 1] < 3 * total);
    }
}

// Every PE's host and kernel add to one counter.
void check_counter()
{
    for (uint64_t *memory : every_memory()) {
        check_counter_of<uint32_t>(memory);
        check_counter_of<uint64_t>(memory);
    }
}

const int LOCKERS = 3, VISITS = 5, GUARDED = 40;

// One thread holds the lock for its warp.
static __global__ void visit(unsigned *lock, int *guarded)
{
    __shared__ int values[GUARDED];
    unsigned name = 1 + shmem_my_pe() * LOCKERS + blockIdx.x;
    int home = shmem_n_pes() - 1;
    for (int turn = 0; turn < VISITS; turn++) {
        if (threadIdx.x == 0)
            KERNEL_CHECK(eventually([&] { return !shmem_atomic_compare_swap(lock, 0, name, 0); }));
        shmemx_int_get_warp(values, guarded, GUARDED, home);
        int count = values[0];
        __syncwarp();
        for (int i = threadIdx.x; i < GUARDED; i += 32)
            KERNEL_CHECK(values[i]++ == count);
        shmemx_int_put_warp(guarded, values, GUARDED, home);
        if (threadIdx.x != 0)
            continue;
        shmem_quiet();
        if (turn % 2)
            shmem_atomic_set(lock, 0, 0);
        else
            KERNEL_CHECK(shmem_atomic_swap(lock, 0, 0) == name);
    }
}

void check_lock()
{
    std::vector<uint64_t *> locks = every_memory();
    for (long heap : HEAPS) {
        int *guarded = zeroed<int>(GUARDED, heap);
        for (uint64_t *lock : locks) {
            visit<<<LOCKERS, 32>>>((unsigned *)reset(lock, 1), reset(guarded, GUARDED));
            finish_everywhere();
            if (shmem_my_pe() == shmem_n_pes() - 1)
                for (int count : download(guarded, GUARDED))
                    CHECK_EQ(count, shmem_n_pes() * LOCKERS * VISITS);
        }
    }
}
