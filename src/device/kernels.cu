// Stream calls and host calls on GPU memory run the same inline code as users' kernels.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/kernels.h"
#include "device/loader.cuh"

#include <shmem/device/turn.cuh>

namespace shmemi
{
namespace
{

SHMEMI_FAST void copy_tile(const shmemi_tiled_copy &job)
{
    size_t start = blockIdx.x * job.tile;
    copy<Deep<Block>, OwnSource>(job.copy.dest + start, job.copy.source + start,
                                 ::min(job.copy.width - start, job.tile), Block::rank(),
                                 Block::size());
}

SHMEMI_FAST void copy_rows_by_grid(const shmemi_copy &rows)
{
    copy_rows<OwnSource>(rows, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

__global__ void __launch_bounds__(1024)
    copy_rows_kernel(const __grid_constant__ shmemi_tiled_copy job)
{
    await_previous_kernel();
    copy_rows_by_grid(job.copy);
}

__global__ void __launch_bounds__(1024) copy_kernel(shmemi_tiled_copy job)
{
    await_previous_kernel();
    admit_next_kernel();
    copy_tile(job);
}

__global__ void __launch_bounds__(1024)
    claimed_copy_kernel(const __grid_constant__ shmemi_claimed_copy job)
{
    if (!begin_claimed(job.claim))
        return;
    if (job.tiled.copy.rows == 1)
        copy_tile(job.tiled);
    else
        copy_rows_by_grid(job.tiled.copy);
    finish_claimed(job.claim);
}

__global__ void __launch_bounds__(1024, 1) post_kernel(const __grid_constant__ shmemi_post_job job)
{
    const char *call = "a transfer on a stream";
    await_previous_kernel();
    if (job.rows.count > 1) {
        post_rows(call, job.rows, threadIdx.x, blockDim.x);
        return;
    }
    shmemi_ring_request request = job.rows.first;
    if (request.place != SHMEMI_RING_ON_HOST)
        request.place = place_of(request, job.blocking);
    bool signal_follows = request.verb == SHMEMI_RING_PUT_SIGNAL && !is_one_piece(request);
    if (signal_follows)
        request.verb = SHMEMI_RING_PUT;
    post_together(call, request, job.blocking, threadIdx.x, blockDim.x);
    if (!signal_follows)
        return;
    __syncthreads();
    request = job.rows.first;
    request.nbytes = 0;
    if (threadIdx.x == 0)
        post(call, request, Contiguous(), false);
}

__global__ void p_kernel(shmemi_p_job job)
{
    const char *call = "a p on a stream";
    await_previous_kernel();
    fence<Thread>(call);
    put<Thread>(call, job.dest, job.value, job.nbytes, 1, job.pe);
}

__global__ void signal_kernel(shmemi_signal_job job)
{
    const char *call = "a signal on a stream";
    await_previous_kernel();
    fence<Thread>(call);
    signal_op<Thread>(call, job.sig_addr, job.signal, job.sig_op, job.pe);
}

// A kernel runs each instruction once, from a cold cache, so this one has few.
__global__ void __launch_bounds__(1024, 1) put_signal_kernel(shmemi_put_signal_job job)
{
    await_previous_kernel();
    admit_next_kernel();
    copy<Deep<Block>, OwnSource>(as_global(job.dest), as_global(job.source), job.nbytes,
                                 threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0)
        release_signal(job.word, job.signal, job.op == SHMEMI_ATOMIC_ADD);
}

SHMEMI_RARE uint64_t read_pageable(const char *call, const void *element, unsigned width)
{
    uint64_t value = 0;
    shmemi_ring_request request = {(uintptr_t)element,
                                   width,
                                   &value,
                                   state().my_pe,
                                   SHMEMI_RING_READ_HOST,
                                   SHMEMI_RING_IN_SLOT,
                                   0,
                                   false,
                                   0,
                                   {}};
    post(call, request, Contiguous(), true);
    return value;
}

template <class T>
SHMEMI_FAST T read_element(const char *call, shmemi_job_array array, size_t index)
{
    const T *element = (const T *)array.start + index;
    return array.pageable ? read_pageable(call, element, sizeof(T)) : *element;
}

template <class T> SHMEMI_FAST void await_elements(const shmemi_wait_job &job)
{
#pragma unroll 1
    for (size_t i = threadIdx.x; i < job.nelems; i += blockDim.x)
        if (!job.status.start || !read_element<int>(job.call, job.status, i))
            await_value(job.call, (const T *)job.ivars + i, job.cmp,
                        job.values.start ? read_element<T>(job.call, job.values, i) : (T)job.value);
}

__global__ void wait_kernel(const __grid_constant__ shmemi_wait_job job)
{
    await_previous_kernel();
    switch (job.kind) {
    case SHMEMI_KIND(int16_t):
        return await_elements<int16_t>(job);
    case SHMEMI_KIND(uint16_t):
        return await_elements<uint16_t>(job);
    case SHMEMI_KIND(int32_t):
        return await_elements<int32_t>(job);
    case SHMEMI_KIND(uint32_t):
        return await_elements<uint32_t>(job);
    case SHMEMI_KIND(int64_t):
        return await_elements<int64_t>(job);
    default:
        return await_elements<uint64_t>(job);
    }
}

// One lane applies the entries. The others bring them into its cache, which makes that many times
// faster.
SHMEMI_FAST void load_entries(const shmemi_inbox *inbox, uint64_t next, unsigned count)
{
    bool blank = false;
#pragma unroll 8
    for (unsigned i = threadIdx.x; i < count; i += 32)
        blank |= !inbox->entries[(next + i) % SHMEMI_INBOX_ENTRIES].word;
    if (__any_sync(~0u, blank))
        __trap();
}

// The helper must not wait out a bar: the write that lifts it may be behind it in a hardware queue.
SHMEMI_FAST bool has_work(const shmemi_inbox_job &job)
{
    return (shmemi_load_relaxed(&job.inbox->applied) < job.goal) &
           !*(volatile uint32_t *)&job.inbox->barred;
}

// It also runs in the staging context, where the state is not filled in.
__global__ void inbox_helper_kernel(shmemi_inbox_job job)
{
    bool leads = threadIdx.x == 0;
    while (__any_sync(~0u, leads && has_work(job))) {
        uint64_t next = 0;
        unsigned count = 0;
        if (!__any_sync(~0u,
                        leads && needs_serving(job.inbox) && claim_entries(job.inbox, next, count)))
            continue;
        __syncwarp();
        if (unsigned all = __shfl_sync(~0u, count, 0); all > 1)
            load_entries(job.inbox, __shfl_sync(~0u, next, 0), all);
        if (leads)
            apply_entries(job.inbox, job.replies, next, count);
    }
    if (leads)
        shmemi_store_relaxed(job.finished, job.number);
}

__global__ void flush_kernel()
{
    await_previous_kernel();
    if (Warp::rank() == 0)
        flush<Thread>("shmemx_flush_on_stream");
}

__global__ void quiet_kernel()
{
    await_previous_kernel();
    if (Warp::rank() == 0)
        quiet<Thread>("shmemx_quiet_on_stream");
}

__global__ void sync_kernel(shmemi_turn turn)
{
    await_previous_kernel();
    sync_all<Warp>("shmemx_sync_all_on_stream");
    if (threadIdx.x == 0)
        announce_end(turn);
}

__global__ void barrier_kernel(shmemi_turn turn)
{
    await_previous_kernel();
    barrier_all<Warp>("shmemx_barrier_all_on_stream");
    if (threadIdx.x == 0)
        announce_end(turn);
}

} // namespace
} // namespace shmemi

const char *shmemi_kernels_load(shmemi_kernels *kernels)
{
    using namespace shmemi;
    Loader loader;
    kernels->copy = loader.load(copy_kernel);
    kernels->claimed_copy = loader.load(claimed_copy_kernel);
    kernels->post = loader.load(post_kernel);
    kernels->copy_rows = loader.load(copy_rows_kernel);
    kernels->p = loader.load(p_kernel);
    kernels->signal = loader.load(signal_kernel);
    kernels->put_signal = loader.load(put_signal_kernel);
    kernels->wait = loader.load(wait_kernel);
    kernels->flush = loader.load(flush_kernel);
    kernels->quiet = loader.load(quiet_kernel);
    kernels->sync = loader.load(sync_kernel);
    kernels->barrier = loader.load(barrier_kernel);
    kernels->inbox_helper = loader.load(inbox_helper_kernel);
    kernels->overlap = loader.attributes.ptxVersion >= 90;
    return loader.failure();
}
