// Transfers around the sizes at which another word, another warp or another copy takes part.
#include "calls.h"
#include "kernels.cuh"

const size_t GUARD = 2 * KIB, ROOM = 260 * KIB + GUARD;

// Which also clears them.
static __device__ void expect_only(byte *bytes, size_t nbytes, uint64_t salt)
{
    __syncthreads();
    for (size_t i = threadIdx.x; i < nbytes + GUARD; i += blockDim.x) {
        KERNEL_CHECK(bytes[i] == (i < nbytes ? pattern_byte(salt, i) : 0));
        bytes[i] = 0;
    }
    __syncthreads();
}

#define MOVE(name, ...)                                                         \
    (!Deep                             ? SCOPED(shmem, name, __VA_ARGS__)       \
     : std::is_same_v<Scope, ByThread> ? shmemx_##name##_deep(__VA_ARGS__)      \
     : std::is_same_v<Scope, ByWarp>   ? shmemx_##name##_deep_warp(__VA_ARGS__) \
                                       : shmemx_##name##_deep_block(__VA_ARGS__))

template <class Scope, bool Deep>
__global__ void __launch_bounds__(1024)
    move_short(const byte *source, byte *dest, uint64_t *signal, size_t nbytes)
{
    MOVE(putmem, dest, source, nbytes, pe_after(1));
    shmemx_barrier_all_block();
    expect_only(dest, nbytes, pe_before(1));

    MOVE(getmem, dest, source, nbytes, pe_after(1));
    expect_only(dest, nbytes, pe_after(1));
    uint64_t next = *signal + 1;
    shmemx_barrier_all_block();

    MOVE(putmem_signal, dest, source, nbytes, signal, next, SHMEM_SIGNAL_SET, pe_after(1));
    shmem_signal_wait_until(signal, SHMEM_CMP_EQ, next);
    expect_only(dest, nbytes, pe_before(1));
    shmemx_barrier_all_block();
}

template <class Scope>
static void move_around_borders(int threads, const byte *source, byte *dest, uint64_t *signal)
{
    size_t whole = threads < 32 ? threads : threads / 32 * 32;
    for (size_t each : {16, 32, 64, 128, 256}) {
        for (int past : {-16, -4, 0, 1, 8, 16}) {
            size_t nbytes = whole * each + past;
            move_short<Scope, false><<<1, threads>>>(source, dest, signal, nbytes);
            move_short<Scope, true><<<1, threads>>>(source, dest, signal, nbytes);
        }
    }
}

// Most warps of the block have no part in these.
static void move_little(int threads, const byte *source, byte *dest, uint64_t *signal)
{
    for (size_t nbytes : {1, 33, 63, 511, 512, 513, 516, 520, 528, 1024, 1025, 2064, 4099}) {
        move_short<ByBlock, false><<<1, threads>>>(source, dest, signal, nbytes);
        move_short<ByBlock, true><<<1, threads>>>(source, dest, signal, nbytes);
    }
}

void check_short_transfers()
{
    byte *source = zeroed<byte>(ROOM), *dest = zeroed<byte>(ROOM);
    uint64_t *signal = zeroed<uint64_t>(1);
    upload(source, pattern(ROOM, shmem_my_pe()));
    shmem_barrier_all();
    for (size_t offset : {0, 4}) {
        move_around_borders<ByThread>(1, source, dest + offset, signal);
        for (int threads : {31, 32})
            move_around_borders<ByWarp>(threads, source, dest + offset, signal);
        for (int threads : {31, 32, 40, 96, 256, 288, 1000, 1024})
            move_around_borders<ByBlock>(threads, source, dest + offset, signal);
        for (int threads : {40, 1024})
            move_little(threads, source, dest + offset, signal);
    }
    finish_everywhere();
}

template <class Scope>
__global__ void move_within_pe(const byte *source, byte *dest, uint64_t *signal, size_t nbytes)
{
    int me = shmem_my_pe();
    Scope::put(dest, source, nbytes, me, true);
    shmem_quiet();
    expect_only(dest, nbytes, 7);

    Scope::get(dest, source, nbytes, me, true);
    expect_only(dest, nbytes, 7);

    SCOPED(shmem, putmem_signal, dest, source, nbytes, signal, 1, SHMEM_SIGNAL_ADD, me);
    expect_only(dest, nbytes, 7);

    SCOPED(shmem, uchar_iput, dest, source, 1, 1, nbytes, me);
    expect_only(dest, nbytes, 7);

    for (size_t i = threadIdx.x; i < nbytes; i += blockDim.x)
        shmem_uchar_p(dest + i, shmem_uchar_g(source + i, me), me);
    expect_only(dest, nbytes, 7);
}

// A put or get to one's own PE may name memory that is not symmetric.
void check_own_memory()
{
    byte *source = gpu_array<byte>(ROOM), *dest = gpu_array<byte>(ROOM);
    uint64_t *signal = zeroed<uint64_t>(1), sent = 0;
    upload(source, pattern(ROOM, 7));
    upload(dest, std::vector<byte>(ROOM));
    for_each_scope([&](auto scope) {
        typedef decltype(scope) Scope;
        for (size_t nbytes : {1, 16, 1001, 8192}) {
            move_within_pe<Scope><<<1, threads_of<Scope>()>>>(source, dest, signal, nbytes);
            sent++;
        }
    });
    finish_everywhere();
    CHECK_EQ(download(signal, 1)[0], sent);
}
