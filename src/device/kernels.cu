// Stream calls and host calls on GPU memory run the same inline code as users' kernels.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/kernels.h"

namespace shmemi
{
namespace
{

// Nothing may touch memory before this, as the launch can overlap the previous kernel. Ours never
// let the next one start early: its waiting blocks could keep out the kernel of a PE that shares
// the GPU.
SHMEMI_FAST void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

SHMEMI_FAST void copy_tile(const shmemi_tiled_copy &job)
{
    size_t start = blockIdx.x * job.tile;
    copy<Block, OwnSource>(job.copy.dest + start, job.copy.source + start,
                           ::min(job.copy.width - start, job.tile), Block::rank(), Block::size());
}

template <class Word> SHMEMI_FAST void copy_rows_in(const shmemi_tiled_copy &job)
{
    const shmemi_copy &rows = job.copy;
    size_t start = blockIdx.x * job.tile, end = ::min(start + job.tile, rows.width * rows.rows);
    for (size_t at = start + threadIdx.x * sizeof(Word); at < end;
         at += blockDim.x * sizeof(Word)) {
        size_t row = at / rows.width, column = at % rows.width;
        *(Word *)(rows.dest + row * rows.dest_pitch + column) =
            *(const Word *)(rows.source + row * rows.source_pitch + column);
    }
}

SHMEMI_FAST void copy_rows(const shmemi_tiled_copy &job)
{
    size_t bits = (uintptr_t)job.copy.dest | (uintptr_t)job.copy.source | job.copy.width |
                  job.copy.dest_pitch | job.copy.source_pitch;
    if (bits % 16 == 0)
        copy_rows_in<uint4>(job);
    else if (bits % 8 == 0)
        copy_rows_in<uint64_t>(job);
    else if (bits % 4 == 0)
        copy_rows_in<uint32_t>(job);
    else if (bits % 2 == 0)
        copy_rows_in<uint16_t>(job);
    else
        copy_rows_in<uint8_t>(job);
}

__global__ void __launch_bounds__(1024) copy_kernel(shmemi_tiled_copy job)
{
    await_previous_kernel();
    copy_tile(job);
}

SHMEMI_FAST unsigned long long claims_word(uint32_t claimed, uint32_t cancelled)
{
    return (unsigned long long)cancelled << 32 | claimed;
}

// The first block decides for all. A claim drags `cancelled` along, so that it never gets so old
// that the numbers wrap.
SHMEMI_FAST bool claim(shmemi_copy_claims *claims, uint32_t number)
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

__global__ void __launch_bounds__(1024) claimed_copy_kernel(shmemi_claimed_copy job)
{
    if (!__syncthreads_or(threadIdx.x == 0 && claim(job.claims, job.number)))
        return;
    if (job.tiled.copy.rows == 1)
        copy_tile(job.tiled);
    else
        copy_rows(job.tiled);
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    if (gridDim.x > 1) {
        __threadfence();
        if (atomicInc(&job.claims->blocks_done, gridDim.x - 1) != gridDim.x - 1)
            return;
    }
    // Acquires the other blocks' stores, and releases all to the host.
    fence_acq_rel();
    shmemi_store_relaxed(job.finished, job.number);
}

__global__ void __launch_bounds__(1024) post_kernel(shmemi_ring_request request, bool blocking)
{
    const char *call = "a transfer on a stream";
    await_previous_kernel();
    if (request.place != SHMEMI_RING_ON_HOST)
        post_together(call, request, blocking, Block::rank(), Block::size());
    else if (Block::rank() == 0)
        post(call, request, blocking);
}

// It also runs in the staging context, where the state is not filled in.
__global__ void inbox_helper_kernel(shmemi_inbox_job job)
{
    while (shmemi_load_relaxed(&job.inbox->applied) < job.goal)
        serve_inbox(job.inbox, job.replies);
    shmemi_store_relaxed(job.finished, job.goal);
}

__global__ void quiet_kernel()
{
    await_previous_kernel();
    if (Warp::rank() == 0)
        quiet<Thread>("shmemx_quiet_on_stream");
}

__global__ void sync_kernel()
{
    await_previous_kernel();
    sync_all<Warp>("shmemx_sync_all_on_stream");
}

__global__ void barrier_kernel()
{
    await_previous_kernel();
    barrier_all<Warp>("shmemx_barrier_all_on_stream");
}

} // namespace
} // namespace shmemi

const char *shmemi_kernels_load(shmemi_kernels *kernels)
{
    const struct {
        CUfunction *handle;
        const void *kernel;
    } entries[] = {
        {&kernels->copy, (const void *)shmemi::copy_kernel},
        {&kernels->claimed_copy, (const void *)shmemi::claimed_copy_kernel},
        {&kernels->post, (const void *)shmemi::post_kernel},
        {&kernels->quiet, (const void *)shmemi::quiet_kernel},
        {&kernels->sync, (const void *)shmemi::sync_kernel},
        {&kernels->barrier, (const void *)shmemi::barrier_kernel},
        {&kernels->inbox_helper, (const void *)shmemi::inbox_helper_kernel},
    };
    for (const auto &entry : entries) {
        cudaFuncAttributes attributes;
        cudaError_t error = cudaFuncGetAttributes(&attributes, entry.kernel);
        if (error == cudaSuccess)
            error = cudaGetFuncBySymbol(entry.handle, entry.kernel);
        if (error != cudaSuccess)
            return cudaGetErrorString(error);
        kernels->overlap = attributes.ptxVersion >= 90;
    }
    return nullptr;
}
