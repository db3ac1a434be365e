// Stream calls and host calls on GPU memory run the same inline code as users' kernels.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "common/transfer.h"
#include "device/args.h"
#include "device/kernels/kernels.h"

#include <shmem/device/turn.cuh>

namespace shmemi
{
namespace
{

SHMEMI_FAST void copy_tile(const shmemi_copy_args &args)
{
    size_t start = blockIdx.x * args.tile;
    copy<Deep<Block>, OwnSource>(args.copy.dest + start, args.copy.source + start,
                                 ::min(args.copy.width - start, args.tile), Block::rank(),
                                 Block::size());
}

SHMEMI_FAST void copy_rows_by_grid(const shmemi_copy &rows)
{
    copy_rows<OwnSource>(rows, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

__global__ void __launch_bounds__(1024)
    copy_rows_kernel(const __grid_constant__ shmemi_copy_args args)
{
    await_previous_kernel();
    copy_rows_by_grid(args.copy);
}

__global__ void __launch_bounds__(1024) copy_kernel(shmemi_copy_args args)
{
    await_previous_kernel();
    admit_next_kernel();
    copy_tile(args);
}

__global__ void __launch_bounds__(1024)
    claimed_copy_kernel(const __grid_constant__ shmemi_claimed_copy_args args)
{
    if (!begin_claimed(args.claim))
        return;
    if (args.tiled.copy.rows == 1)
        copy_tile(args.tiled);
    else
        copy_rows_by_grid(args.tiled.copy);
    finish_claimed(args.claim);
}

__global__ void __launch_bounds__(1024, 1)
    post_kernel(const __grid_constant__ shmemi_post_args args)
{
    const char *call = "a transfer on a stream";
    await_previous_kernel();
    if (args.rows.count > 1) {
        post_rows(call, args.rows, threadIdx.x, blockDim.x);
        return;
    }
    shmemi_ring_request request = args.rows.first;
    if (request.place != SHMEMI_RING_ON_HOST)
        request.place = place_of(request, args.blocking);
    bool signal_follows = request.verb == SHMEMI_RING_PUT_SIGNAL && !is_one_piece(request);
    if (signal_follows)
        request.verb = SHMEMI_RING_PUT;
    post_together(call, request, args.blocking, threadIdx.x, blockDim.x);
    if (!signal_follows)
        return;
    __syncthreads();
    request = args.rows.first;
    request.nbytes = 0;
    if (threadIdx.x == 0)
        post(call, request, Contiguous(), false);
}

__global__ void p_kernel(shmemi_p_args args)
{
    const char *call = "a p on a stream";
    await_previous_kernel();
    fence<Thread>(call);
    put<Thread>(call, args.dest, args.value, args.nbytes, 1, args.pe);
}

__global__ void signal_kernel(shmemi_signal_args args)
{
    const char *call = "a signal on a stream";
    await_previous_kernel();
    fence<Thread>(call);
    signal_op<Thread>(call, args.sig_addr, args.signal, args.sig_op, args.pe);
}

__global__ void atomic_kernel(shmemi_atomic_args args)
{
    const char *call = "an atomic on a stream";
    const shmemi_atomic_request &atomic = args.atomic;
    await_previous_kernel();
    fence<Thread>(call);
    uint64_t old = atomic_slowly(call, args.dest, atomic.operand, atomic.compare,
                                 (shmemi_atomic_op)atomic.op, atomic.width, args.pe, args.fetch);
    if (!args.fetch)
        return;
    fence_acquire();
    store_word(args.fetch, old, atomic.width);
}

// A kernel runs each instruction once, from a cold cache, so this one has few.
__global__ void __launch_bounds__(1024, 1) put_signal_kernel(shmemi_put_signal_args args)
{
    await_previous_kernel();
    admit_next_kernel();
    copy<Deep<Block>, OwnSource>(as_global(args.dest), as_global(args.source), args.nbytes,
                                 threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x == 0)
        release_signal(args.word, args.signal, args.op == SHMEMI_ATOMIC_ADD);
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
SHMEMI_FAST T read_element(const char *call, shmemi_wait_array array, size_t index)
{
    const T *element = (const T *)array.start + index;
    return array.pageable ? read_pageable(call, element, sizeof(T)) : *element;
}

template <class T> SHMEMI_FAST void await_elements(const shmemi_wait_args &args)
{
#pragma unroll 1
    for (size_t i = threadIdx.x; i < args.nelems; i += blockDim.x)
        if (!args.status.start || !read_element<int>(args.call, args.status, i))
            await_value(args.call, (const T *)args.ivars + i, args.cmp,
                        args.values.start ? read_element<T>(args.call, args.values, i)
                                          : (T)args.value);
}

__global__ void wait_kernel(const __grid_constant__ shmemi_wait_args args)
{
    await_previous_kernel();
    switch (args.dtype) {
    case SHMEMI_DTYPE(int16_t):
        return await_elements<int16_t>(args);
    case SHMEMI_DTYPE(uint16_t):
        return await_elements<uint16_t>(args);
    case SHMEMI_DTYPE(int32_t):
        return await_elements<int32_t>(args);
    case SHMEMI_DTYPE(uint32_t):
        return await_elements<uint32_t>(args);
    case SHMEMI_DTYPE(int64_t):
        return await_elements<int64_t>(args);
    default:
        return await_elements<uint64_t>(args);
    }
}

// One lane applies the entries. The others bring them into its cache, which makes that many times
// faster.
SHMEMI_FAST void load_entries(const shmemi_amo_queue *queue, uint64_t next, unsigned count)
{
    bool blank = false;
#pragma unroll 8
    for (unsigned i = threadIdx.x; i < count; i += 32)
        blank |= !queue->entries[(next + i) % SHMEMI_AMO_QUEUE_ENTRIES].word;
    if (__any_sync(~0u, blank))
        __trap();
}

// The helper must not wait out a bar: the write that lifts it may be behind it in a hardware queue.
SHMEMI_FAST bool has_work(const shmemi_amo_helper_args &args)
{
    return (shmemi_load_relaxed(&args.queue->applied) < args.goal) &
           !*(volatile uint32_t *)&args.queue->barred;
}

// It also runs in the staging context, where the state is not filled in.
__global__ void amo_helper_kernel(shmemi_amo_helper_args args)
{
    bool leads = threadIdx.x == 0;
    while (__any_sync(~0u, leads && has_work(args))) {
        uint64_t next = 0;
        unsigned count = 0;
        if (!__any_sync(~0u, leads && needs_serving(args.queue) &&
                                 claim_entries(args.queue, next, count)))
            continue;
        __syncwarp();
        if (unsigned all = __shfl_sync(~0u, count, 0); all > 1)
            load_entries(args.queue, __shfl_sync(~0u, next, 0), all);
        if (leads)
            apply_entries(args.queue, args.replies, next, count);
    }
    if (leads)
        shmemi_store_relaxed(args.finished, args.number);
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

void shmemi_list_rma_kernels(const void **symbols)
{
    using namespace shmemi;
    symbols[SHMEMI_KERNEL_COPY] = (const void *)copy_kernel;
    symbols[SHMEMI_KERNEL_COPY_ROWS] = (const void *)copy_rows_kernel;
    symbols[SHMEMI_KERNEL_CLAIMED_COPY] = (const void *)claimed_copy_kernel;
    symbols[SHMEMI_KERNEL_POST] = (const void *)post_kernel;
    symbols[SHMEMI_KERNEL_P] = (const void *)p_kernel;
    symbols[SHMEMI_KERNEL_SIGNAL] = (const void *)signal_kernel;
    symbols[SHMEMI_KERNEL_ATOMIC] = (const void *)atomic_kernel;
    symbols[SHMEMI_KERNEL_PUT_SIGNAL] = (const void *)put_signal_kernel;
    symbols[SHMEMI_KERNEL_WAIT] = (const void *)wait_kernel;
    symbols[SHMEMI_KERNEL_FLUSH] = (const void *)flush_kernel;
    symbols[SHMEMI_KERNEL_QUIET] = (const void *)quiet_kernel;
    symbols[SHMEMI_KERNEL_SYNC_ALL] = (const void *)sync_kernel;
    symbols[SHMEMI_KERNEL_BARRIER_ALL] = (const void *)barrier_kernel;
    symbols[SHMEMI_KERNEL_AMO_HELPER] = (const void *)amo_helper_kernel;
}
