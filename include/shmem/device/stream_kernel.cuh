// How a kernel that the library launches begins and ends.
#ifndef SHMEMI_STREAM_KERNEL_CUH
#define SHMEMI_STREAM_KERNEL_CUH

#include "scope.cuh"

namespace shmemi
{

// Nothing may touch memory before this, as the launch can overlap the previous kernel.
SHMEMI_FAST void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Only once this kernel waits for nothing more. The next one's blocks could otherwise keep out the
// kernel of a PE that shares the GPU.
SHMEMI_FAST void admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

SHMEMI_FAST unsigned long long claims_word(uint32_t claimed, uint32_t cancelled)
{
    return (unsigned long long)cancelled << 32 | claimed;
}

// The first block decides for all. A claim drags `cancelled` along, so that it never gets so old
// that the numbers wrap.
SHMEMI_FAST bool claim(shmemi_claims *claims, uint32_t number)
{
    unsigned long long expected = claims_word(number - 1, number - 2);
    for (;;) {
        unsigned long long seen =
            atomicCAS((unsigned long long *)claims, expected, claims_word(number, number - 1));
        if (seen == expected || (uint32_t)seen == number)
            return true;
        if ((int32_t)((uint32_t)(seen >> 32) - number) >= 0)
            return false;
        expected = seen;
    }
}

// By every thread. False if the host has taken the work back.
SHMEMI_FAST bool begin_claimed(const shmemi_claim &ours)
{
    return __syncthreads_or(threadIdx.x == 0 && claim(ours.claims, ours.number));
}

// By every thread.
SHMEMI_FAST void finish_claimed(const shmemi_claim &ours)
{
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    if (gridDim.x > 1) {
        __threadfence();
        if (atomicInc(&ours.claims->blocks_done, gridDim.x - 1) != gridDim.x - 1)
            return;
    }
    // Acquires the other blocks' stores, and releases all to the host.
    fence_acq_rel();
    shmemi_store_relaxed(ours.finished, ours.number);
}

} // namespace shmemi

#endif
