// A plan on a stream. plans/run.c has the same three phases for the host.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "common/plan_layout.h"
#include "device/args.h"
#include "device/kernels/kernels.h"

namespace shmemi
{
namespace
{

__global__ void __launch_bounds__(SHMEMI_PLAN_THREADS)
    announce_kernel(const __grid_constant__ shmemi_plan_args args)
{
    for (int i = threadIdx.x; i < args.signal_count * SHMEMI_PLAN_BLOCKS; i += blockDim.x)
        args.signals[i] = 0;
    for (int column = threadIdx.x; column < shmemi_plan_row_length(args.n_pes);
         column += blockDim.x)
        args.own_row[column] = shmemi_plan_row_entry(&args, column);
}

SHMEMI_FAST bool is_met(const shmemi_plan_args &args, const shmemi_plan_demand &demand)
{
    return !demand.other_element_size && demand.short_rank < 0 &&
           demand.longest <= args.most_elements;
}

SHMEMI_FAST void report(const shmemi_plan_args &args, const shmemi_plan_demand &demand, int *status)
{
    if (status)
        *status = is_met(args, demand) ? 0 : -1;
    else if (demand.other_element_size)
        fault("a plan on a stream", SHMEMI_FAULT_ELEMENT_SIZE, args.element_size,
              demand.other_element_size);
    else if (demand.short_rank >= 0)
        fault("a plan on a stream", SHMEMI_FAULT_CAPACITY, demand.arriving, demand.capacity);
    else if (!is_met(args, demand))
        fault("a message in a plan's workspace", SHMEMI_FAULT_CAPACITY, demand.longest,
              args.most_elements);
}

__global__ void __launch_bounds__(SHMEMI_PLAN_THREADS)
    lay_out_kernel(const __grid_constant__ shmemi_plan_args args)
{
    __shared__ shmemi_plan_demand demand;
    // In a job that has failed, the rows may be those of another run.
    if (__syncthreads_or(threadIdx.x == 0 && current_job_status())) {
        for (int i = threadIdx.x; i < args.hop_count; i += blockDim.x)
            args.moves[i] = {};
        if (args.status)
            *args.status = -1;
        return;
    }
    if (threadIdx.x == 0) {
        demand = shmemi_plan_demand_of(&args, args.rows);
        if (is_met(args, demand) && shmemi_plan_overlaps(&args, shmemi_plan_sent(&args, args.rows)))
            fault("a plan on a stream", SHMEMI_FAULT_OVERLAP, (uintptr_t)args.dest);
        report(args, demand, args.status);
    }
    __syncthreads();
    for (int source = threadIdx.x; source < args.n_pes; source += blockDim.x)
        shmemi_plan_report_count(&args, args.rows, source);
    for (int i = threadIdx.x; i < args.hop_count; i += blockDim.x)
        args.moves[i] = is_met(args, demand)
                            ? shmemi_plan_move_of(&args, args.rows, demand.longest, &args.hops[i])
                            : shmemi_move{};
}

// It depends only on the length, so a block forwards just the bytes that its own signal covers.
SHMEMI_FAST shmemi_move own_slice(const shmemi_move &move)
{
    const size_t least = 16 << 10;
    size_t width = shmemi_plan_aligned(shmemi_plan_piece_length(move.nbytes, SHMEMI_PLAN_BLOCKS));
    width = ::max(width, least);
    size_t start = ::min(blockIdx.x * width, move.nbytes);
    return {move.from + start, move.to + start, ::min(width, move.nbytes - start)};
}

SHMEMI_FAST uint64_t *own_signal(const shmemi_plan_args &args, int signal)
{
    return args.signals + signal * SHMEMI_PLAN_BLOCKS + blockIdx.x;
}

SHMEMI_FAST void run_hop(const char *call, const shmemi_plan_args &args, int index)
{
    const shmemi_hop &hop = args.hops[index];
    shmemi_move slice = own_slice(args.moves[index]);
    if (hop.from != args.rank || slice.nbytes == 0)
        return;
    // The put starts with a sync, which passes this acquire on to the other threads.
    if (threadIdx.x == 0 && hop.awaited != SHMEMI_NO_SIGNAL)
        signal_wait_until<Thread>(call, own_signal(args, hop.awaited), SHMEM_CMP_NE, 0);
    put_signal<Deep<Block>>(call, slice.to, slice.from, slice.nbytes, 1,
                            own_signal(args, hop.signal), 1, SHMEM_SIGNAL_SET, hop.to_pe, true);
}

// A hop waits only for those of earlier steps. So within a step each block starts at another send,
// and all links are busy.
//
// Two blocks fit a multiprocessor, so that the kernels of PEs that share a GPU are resident
// together.
__global__ void __launch_bounds__(SHMEMI_PLAN_THREADS, 2)
    move_kernel(const __grid_constant__ shmemi_plan_args args)
{
    const char *call = "a plan on a stream";
#pragma unroll 1
    for (int first = args.first_hop, end = first; first < args.end_hop; first = end) {
        int sends = 0, start = first;
        for (; end < args.end_hop && args.hops[end].step == args.hops[first].step; end++)
            sends += args.hops[end].from == args.rank;
        for (int skipped = sends ? blockIdx.x % sends : 0; skipped > 0; start++)
            skipped -= args.hops[start].from == args.rank;
#pragma unroll 1
        for (int i = 0; i < end - first; i++)
            run_hop(call, args, first + (start - first + i) % (end - first));
    }
#pragma unroll 1
    for (int i = args.first_hop + threadIdx.x; i < args.end_hop; i += blockDim.x)
        if (args.hops[i].to == args.rank && own_slice(args.moves[i]).nbytes > 0)
            signal_wait_until<Thread>(call, own_signal(args, args.hops[i].signal), SHMEM_CMP_NE, 0);
}

} // namespace
} // namespace shmemi

void shmemi_list_plan_kernels(const void **symbols)
{
    using namespace shmemi;
    symbols[SHMEMI_KERNEL_PLAN_ANNOUNCE] = (const void *)announce_kernel;
    symbols[SHMEMI_KERNEL_PLAN_LAY_OUT] = (const void *)lay_out_kernel;
    symbols[SHMEMI_KERNEL_PLAN_MOVE] = (const void *)move_kernel;
}
