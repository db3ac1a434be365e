// Aligned transfers around the sizes at which another vector, or another warp, takes part.
#include "calls.h"
#include "kernels.cuh"

const size_t GUARD = 2 * KIB, ROOM = 66 * KIB + GUARD;

// Which also clears them.
static __device__ void expect_only(byte *bytes, size_t nbytes, uint64_t salt)
{
    for (size_t i = threadIdx.x; i < nbytes + GUARD; i += blockDim.x) {
        KERNEL_CHECK(bytes[i] == (i < nbytes ? pattern_byte(salt, i) : 0));
        bytes[i] = 0;
    }
}

template <class Scope>
__global__ void __launch_bounds__(1024)
    move_short(const byte *source, byte *dest, uint64_t *signal, size_t nbytes)
{
    Scope::put(dest, source, nbytes, pe_after(1), true);
    shmemx_barrier_all_block();
    expect_only(dest, nbytes, pe_before(1));

    Scope::get(dest, source, nbytes, pe_after(1), true);
    expect_only(dest, nbytes, pe_after(1));
    shmemx_barrier_all_block();

    SCOPED(shmem, putmem_signal, dest, source, nbytes, signal, nbytes, SHMEM_SIGNAL_SET,
           pe_after(1));
    shmem_signal_wait_until(signal, SHMEM_CMP_EQ, nbytes);
    expect_only(dest, nbytes, pe_before(1));
    shmemx_barrier_all_block();
}

void check_short_transfers()
{
    byte *source = zeroed<byte>(ROOM), *dest = zeroed<byte>(ROOM);
    uint64_t *signal = zeroed<uint64_t>(2);
    upload(source, pattern(ROOM, shmem_my_pe()));
    shmem_barrier_all();
    for (int threads : {31, 32, 40, 96, 1000, 1024}) {
        size_t whole_warps = std::max(threads / 32, 1);
        for (size_t border : {KIB / 2, KIB, 3 * KIB / 2, 2 * KIB, whole_warps * 2 * KIB}) {
            for (size_t nbytes : {border - 16, border, border + 16}) {
                move_short<ByBlock><<<1, threads>>>(source, dest, signal, nbytes);
                if (threads <= 32)
                    move_short<ByWarp><<<1, threads>>>(source, dest, signal + 1, nbytes);
            }
        }
    }
    finish_everywhere();
}
