// Signals from kernels, alone and with a put.
#include "buffers.cuh"
#include "calls.h"

// Signals start at this, which tells a set from an add.
const uint64_t START = 1000, HIGH = 1ull << 40;

static __global__ void signal_ops(uint64_t *signal)
{
    int pe = pe_after(1);
    shmem_signal_set(signal, HIGH + 5, pe);
    KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_NE, START) == HIGH + 5);
    shmem_sync_all();
    shmem_signal_add(signal, HIGH, pe);
    KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_GT, HIGH + 5) == 2 * HIGH + 5);
    KERNEL_CHECK(shmem_signal_fetch(signal) == 2 * HIGH + 5);
    shmem_sync_all();
    shmemx_signal_op(signal, 3, SHMEM_SIGNAL_SET, pe);
    KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_LT, HIGH) == 3);
    shmem_sync_all();
    shmemx_signal_op(signal, -4ull, SHMEM_SIGNAL_ADD, pe);
    KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_GE, 4) == UINT64_MAX);
    shmem_sync_all();
    // A fence keeps the two kinds in order, though they take different ways.
    for (int i = 0; i < 20; i++) {
        shmem_signal_set(signal, HIGH, pe);
        shmem_fence();
        shmem_signal_add(signal, i, pe);
        shmem_fence();
    }
    shmem_barrier_all();
    KERNEL_CHECK(shmem_signal_fetch(signal) == HIGH + 19);
}

void check_signal_ops()
{
    for (long heap : HEAPS) {
        signal_ops<<<1, 1>>>(reset(zeroed<uint64_t>(1, heap), 1, START));
        finish_everywhere();
    }
}

// Each size is sent blocking and not, with a set and an add, to a place and a signal of its own.
const int SIZES = 12, PUTS = 4 * SIZES, GUARD = 16;
const size_t ARENA = 256 * KIB;
static __constant__ size_t sizes[SIZES] = {0,    1,    8,    15,   16,   17,
                                           1023, 1024, 1025, 2048, 5000, 40001};

template <class Scope>
__device__ void send(const Buffer &buffer, byte *source, byte *dest, size_t nbytes,
                     uint64_t *signal, int put)
{
    int op = put & 1 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, pe = pe_after(1);
    for (size_t i = buffer.first(); i < nbytes; i += buffer.step())
        source[i] = pattern_byte(PUTS * pe + put, i);
    if (put & 2) {
        SCOPED(shmem, putmem_signal, dest, source, nbytes, signal, HIGH + put, op, pe);
    } else {
        SCOPED(shmem, putmem_signal_nbi, dest, source, nbytes, signal, HIGH + put, op, pe);
        if (threadIdx.x == 0)
            shmemx_flush();
        Scope::sync();
    }
    for (size_t i = buffer.first(); i < nbytes; i += buffer.step())
        ((volatile byte *)source)[i] = 0;
}

template <class Scope>
__device__ void receive(const byte *dest, size_t nbytes, uint64_t *signal, int put, byte *spare)
{
    if (threadIdx.x == 0)
        KERNEL_CHECK(shmem_signal_wait_until(signal, SHMEM_CMP_NE, START) ==
                     HIGH + put + (put & 1 ? START : 0));
    Scope::sync();
    const byte *seen = readable<Scope>(dest - 1, nbytes + 2, spare) + 1;
    int salt = PUTS * shmem_my_pe() + put;
    for (ptrdiff_t i = nbytes - 1 - threadIdx.x; i >= 0; i -= blockDim.x)
        KERNEL_CHECK(seen[i] == pattern_byte(salt, i));
    KERNEL_CHECK(seen[-1] == 0 && seen[nbytes] == 0);
    Scope::sync();
}

template <class Scope>
__global__ void put_signals(Buffer buffer, byte *arena, uint64_t *signals, byte *spare)
{
    __align__(16) byte own[LOCAL_BYTES];
    for (int put = 0; put < PUTS; put++) {
        size_t nbytes = sizes[put / 4];
        if (nbytes + GUARD > buffer.capacity)
            return;
        byte *dest = arena + GUARD + (put % 3 == 1 ? 5 : 0);
        send<Scope>(buffer, buffer.bytes(own) + (put % 3 == 2 ? 3 : 0), dest, nbytes, signals + put,
                    put);
        receive<Scope>(dest, nbytes, signals + put, put, spare);
        arena += (nbytes / GUARD + 3) * GUARD;
    }
}

void check_put_signal()
{
    std::vector<Buffer> buffers = every_buffer();
    byte *spare = zeroed<byte>(GLOBAL_BYTES);
    for (long data_heap : HEAPS) {
        for (long signal_heap : HEAPS) {
            byte *arena = zeroed<byte>(ARENA, data_heap);
            uint64_t *signals = zeroed<uint64_t>(PUTS, signal_heap);
            for (const Buffer &buffer : buffers) {
                for_each_scope([&](auto scope) {
                    using Scope = decltype(scope);
                    put_signals<Scope><<<1, threads_of<Scope>()>>>(
                        buffer, reset(arena, ARENA), reset(signals, PUTS, START), spare);
                    finish_everywhere();
                });
            }
        }
    }
}

// The pointers may be null. The signals must arrive, and nothing else may happen.
template <class Scope> __global__ void send_nothing(int *dest, int *source, uint64_t *signals)
{
    int pe = pe_after(1);
    for (bool blocking : {true, false}) {
        Scope::put(dest, source, 0, pe, blocking);
        Scope::get(source, dest, 0, pe, blocking);
    }
    SCOPED(shmem, int_iput, dest, source, 1, 1, 0, pe);
    SCOPED(shmem, int_iget, source, dest, 1, 1, 0, pe);
    SCOPED(shmem, int_ibput, dest, source, 2, 2, 0, 2, pe);
    SCOPED(shmem, int_ibget, source, dest, 2, 2, 2, 0, pe);
    SCOPED(shmemx, packet_put, (shmemx_packet_t *)dest, source, 0, 1, pe);
    SCOPED(shmemx, packet_pack, (shmemx_packet_t *)dest, source, 0, 1);
    SCOPED(shmemx, packet_recv, source, (shmemx_packet_t *)dest, 0, 1);
    SCOPED(shmem, int_put_signal, dest, source, 0, signals, 7, SHMEM_SIGNAL_SET, pe);
    SCOPED(shmem, int_put_signal_nbi, dest, source, 0, signals + 1, 7, SHMEM_SIGNAL_ADD, pe);
    KERNEL_CHECK(shmem_signal_wait_until(signals, SHMEM_CMP_NE, START) == 7);
    KERNEL_CHECK(shmem_signal_wait_until(signals + 1, SHMEM_CMP_NE, START) == START + 7);
}

void check_zero_bytes()
{
    const int count = 4;
    int *dest = reset(zeroed<int>(count), count, 1), *source = reset(zeroed<int>(count), count, 2);
    for (long heap : HEAPS) {
        uint64_t *signals = zeroed<uint64_t>(2, heap);
        for (int nulls = 0; nulls < 4; nulls++) {
            for_each_scope([&](auto scope) {
                using Scope = decltype(scope);
                send_nothing<Scope><<<1, threads_of<Scope>()>>>(nulls & 1 ? nullptr : dest,
                                                                nulls & 2 ? nullptr : source,
                                                                reset(signals, 2, START));
                finish_everywhere();
                CHECK_EQ(download(signals, 2)[1], START + 7);
            });
        }
    }
    CHECK(download(dest, count) == std::vector<int>(count, 1));
    CHECK(download(source, count) == std::vector<int>(count, 2));
}
