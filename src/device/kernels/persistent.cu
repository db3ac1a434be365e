// The kernel that stays for a burst of small host calls; copy/persistent.c has the protocol.
#define SHMEMI_INTERNAL_UNIT true
#include <shmem/shmem.h>

#include "device/args.h"
#include "device/kernels/command.h"
#include "device/kernels/kernels.h"

namespace shmemi
{
namespace
{

// Of its longest stay, how long it waits for the next command.
const int IDLE_SHARE = 4;
// A look that reaches the host before it can have read the answer only delays the next look.
const long long REPLY_CYCLES = 1200;

union Received {
    shmemi_command command;
    uint32_t halves[SHMEMI_COMMAND_HALVES];
};

SHMEMI_FAST uint64_t now_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
    return ns;
}

// From the first warp to the others. With shared memory, the kernel could not enter a
// multiprocessor whose running blocks have none.
__device__ Received passed_on;

// By the first warp. Past the deadline, the order is to leave.
SHMEMI_FAST Received await_command(const shmemi_command_slot *slot, uint32_t number,
                                   uint64_t deadline)
{
    uint32_t half = SHMEMI_COMMAND_LEAVE;
    while (__all_sync(~0u, now_ns() < deadline)) {
        uint64_t word = shmemi_load_relaxed(&slot->halves[threadIdx.x % SHMEMI_COMMAND_HALVES]);
        if (__all_sync(~0u, word >> 32 == number)) {
            half = (uint32_t)word;
            break;
        }
    }
    // Pairs with the host's release of the order.
    fence_acquire();
    if (threadIdx.x < SHMEMI_COMMAND_HALVES && blockDim.x > 32)
        passed_on.halves[threadIdx.x] = half;
    Received halves;
#pragma unroll
    for (unsigned i = 0; i < SHMEMI_COMMAND_HALVES; i++)
        halves.halves[i] = __shfl_sync(~0u, half, i);
    return halves;
}

// By one thread, once the block has done its part.
SHMEMI_FAST void finish(const shmemi_command &command, shmemi_command_slot *slot, uint32_t number)
{
    uint64_t old = 0;
    if (command.verb == SHMEMI_COMMAND_STORE)
        store_word(command.dest, command.operand, command.nbytes);
    if (command.verb == SHMEMI_COMMAND_ATOMIC)
        old = shmemi_atomic_apply(as_global(command.dest),
                                  {command.operand, command.compare, command.op, command.nbytes});
    // Releases the whole block's accesses to the host.
    fence_acq_rel();
    store_packet((shmemi_packet *)slot->reply, old, number);
    for (long long start = clock64(); clock64() - start < REPLY_CYCLES;)
        continue;
}

__global__ void __launch_bounds__(SHMEMI_PERSISTENT_THREADS, 4)
    persistent_kernel(shmemi_persistent_args args)
{
    // Those of PEs that share the GPU leave together, or they could keep a kernel out by turns.
    const uint64_t end = (now_ns() / args.longest_ns + 1) * args.longest_ns;
    if (threadIdx.x == 0)
        shmemi_store_relaxed(&args.slot->arrived, args.launch);
    for (uint32_t number = args.first_command;; number++) {
        shmemi_command command;
        if (threadIdx.x < 32) {
            __syncwarp();
            uint64_t deadline = ::min(end, now_ns() + args.longest_ns / IDLE_SHARE);
            command = await_command(args.slot, number, deadline).command;
        }
        __syncthreads();
        if (threadIdx.x >= 32)
            command = passed_on.command;
        if (command.verb == SHMEMI_COMMAND_LEAVE)
            break;
        if (command.verb == SHMEMI_COMMAND_COPY)
            copy<Deep<Block>, OwnSource>(as_global(command.dest),
                                         as_global((const char *)command.operand), command.nbytes,
                                         threadIdx.x, Block::size());
        __syncthreads();
        if (threadIdx.x == 0)
            finish(command, args.slot, number);
    }
    // Release: whoever sees this also sees the last answer.
    if (threadIdx.x == 0)
        shmemi_store_release(&args.slot->left, args.launch);
}

} // namespace
} // namespace shmemi

void shmemi_list_persistent_kernel(const void **symbols)
{
    using namespace shmemi;
    symbols[SHMEMI_KERNEL_PERSISTENT] = (const void *)persistent_kernel;
}
