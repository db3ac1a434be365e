/* Fence and quiet on the host, across the network, GPU copies and what kernels have posted. */
#include "host/cores.h"
#include "host/transfer.h"
#include "host/wait.h"

#define TURNS_PER_HEALTH_CHECK 16384

/* Reads pinned memory only, unless something is outstanding. */
static void complete_gpu_work(const char *call, const shmemi_gpu *gpu)
{
    shmemi_await_copy(call, gpu, gpu->last_copy());

    shmemi_ring *ring = &gpu->mailbox->ring;
    uint64_t horizon = shmemi_ring_horizon(ring);
    shmemi_wait wait = {call, SHMEMI_AWAITING_KERNELS, .pe = -1};
    while (shmemi_load_acquire(&ring->completed) < horizon) {
        shmemi_wait_turn(&wait);
        /* A kernel that crashed may have left a ticket unfilled. */
        if (++wait.turns % TURNS_PER_HEALTH_CHECK == 0)
            shmemi_require(call, gpu->check_health());
    }
}

static void complete_network(const char *call, shmemi_ctx *ctx)
{
    uint64_t quiet = shmemi_channel_start_quiet(ctx->channel);
    shmemi_wait wait = {call, SHMEMI_AWAITING_NETWORK, .pe = -1};
    while (!shmemi_channel_quiet_done(ctx->channel, quiet))
        shmemi_wait_turn(&wait);
}

void shmemi_quiet(const char *call, shmemi_ctx *ctx)
{
    shmemi_check_initialized(call);
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (gpu)
        complete_gpu_work(call, gpu);
    if (shmemi_channel_unsettled(ctx->channel))
        complete_network(call, ctx);
    atomic_thread_fence(memory_order_seq_cst);
}

/* The network orders its own transfers. Only those that a store or a copy could overtake must be
 * completed. */
void shmemi_fence(const char *call, shmemi_ctx *ctx)
{
    shmemi_check_initialized(call);
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (gpu)
        complete_gpu_work(call, gpu);
    if (shmemi_channel_unsettled(ctx->channel)) {
        uint64_t mixed = ctx->mixed_sent;
        if (ctx->mixed_completed == mixed) {
            shmemi_channel_fence(ctx->channel);
        } else {
            complete_network(call, ctx);
            ctx->mixed_completed = mixed;
        }
    }
    atomic_thread_fence(memory_order_release);
}
