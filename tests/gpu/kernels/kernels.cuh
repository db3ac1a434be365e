// For the tests of the calls that kernels make.
#ifndef TEST_KERNELS_CUH
#define TEST_KERNELS_CUH

#include "gpu/gpu.cuh"

#include <type_traits>
#include <vector>

using byte = unsigned char;

const long HEAPS[] = {SHMEMX_MALLOC_DEVICE, SHMEMX_MALLOC_HOST};

// Calls PREFIX_NAME, shmemx_NAME_warp or shmemx_NAME_block, as the type named Scope says.
#define SCOPED(prefix, name, ...)                                        \
    (std::is_same_v<Scope, ByThread> ? prefix##_##name(__VA_ARGS__)      \
     : std::is_same_v<Scope, ByWarp> ? shmemx_##name##_warp(__VA_ARGS__) \
                                     : shmemx_##name##_block(__VA_ARGS__))

// The size of a block that is one scope. That of block scope ends in a short warp.
template <class Scope> constexpr int threads_of()
{
    return std::is_same_v<Scope, ByThread> ? 1 : std::is_same_v<Scope, ByWarp> ? 32 : 40;
}

template <class Scope> __device__ int rank_in()
{
    return threadIdx.x % Scope::size();
}

template <class Body> static void for_each_scope(Body body)
{
    body(ByThread());
    body(ByWarp());
    body(ByBlock());
}

struct Case {
    const char *name;
    void (*run)();
};

// Runs the cases that the null-terminated list names, and says which, to place a failure.
static inline void run_cases(char **names, std::initializer_list<Case> cases)
{
    CHECK(*names);
    for (; *names; names++) {
        const Case *chosen = cases.begin();
        while (chosen != cases.end() && strcmp(chosen->name, *names) != 0)
            chosen++;
        CHECK(chosen != cases.end());
        if (shmem_my_pe() == 0)
            fprintf(stderr, "case %s\n", *names);
        chosen->run();
    }
}

// Afterwards all PEs' kernels have passed their checks, and their transfers are complete.
static inline void finish_everywhere()
{
    finish_kernels();
    shmem_barrier_all();
}

template <class T> static void upload(T *dest, const std::vector<T> &values)
{
    copy_now(dest, values.data(), values.size() * sizeof(T));
}

template <class T> static std::vector<T> download(const T *source, size_t count)
{
    std::vector<T> values(count);
    copy_now(values.data(), source, count * sizeof(T));
    return values;
}

// Collective, so that no PE writes to another's copy too early.
template <class T> static T *reset(T *array, size_t count, T value = T())
{
    upload(array, std::vector<T>(count, value));
    shmem_barrier_all();
    return array;
}

template <class T> static T *zeroed(size_t count, long heap = SHMEMX_MALLOC_DEVICE)
{
    return reset((T *)symmetric(count * sizeof(T), heap), count);
}

static inline std::vector<byte> pattern(size_t nbytes, uint64_t salt)
{
    std::vector<byte> bytes(nbytes);
    fill_pattern(bytes.data(), nbytes, salt);
    return bytes;
}

static __device__ volatile bool gave_up;

// Polls. SHMEM_TIMEOUT does not reach a program's own loops, so this gives up by itself, and from
// then on quickly.
template <class Condition> __device__ bool eventually(Condition holds)
{
    const long long patience_cycles = 40e9;
    long long start = clock64();
    for (unsigned turn = 1; !holds(); turn++) {
        if (turn % 256 == 0 && (gave_up || clock64() - start > patience_cycles)) {
            gave_up = true;
            return false;
        }
    }
    return true;
}

// This PE's symmetric bytes, where plain loads reach them.
template <class Scope> __device__ const byte *readable(const byte *own, size_t nbytes, byte *spare)
{
    if (shmem_ptr(own, shmem_my_pe()))
        return own;
    Scope::get(spare, own, nbytes, shmem_my_pe(), true);
    return spare;
}

#endif
