/* Fence and quiet on the host, across the network, GPU copies and what kernels have posted. */
#include "host/rma/order.h"

#include "host/job/check.h"
#include "host/progress/wait.h"
#include "host/rma/copy.h"

#define TURNS_PER_HEALTH_CHECK 16384

/* Reads pinned memory only, unless something is outstanding. What kernels post belongs to the
 * default context. */
SHMEMI_ALWAYS_INLINE void complete_gpu_work(const char *call, shmemi_ctx *ctx)
{
    const shmemi_gpu *gpu = shmemi_state.gpu;
    if (!gpu)
        return;
    shmemi_ctx_has_waited(ctx);
    shmemi_await_copy(call, shmemi_load_acquire(&ctx->last_copy));
    if (ctx != SHMEMI_DEFAULT_CTX)
        return;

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

static void complete_channel(const char *call, shmemi_channel *channel)
{
    uint64_t quiet = shmemi_channel_start_quiet(channel);
    shmemi_wait wait = {call, SHMEMI_AWAITING_NETWORK, .pe = -1, .channel = channel};
    while (!shmemi_channel_quiet_done(channel, quiet))
        shmemi_wait_turn(&wait);
}

static void complete_network(const char *call, shmemi_ctx *ctx)
{
    bool singly = atomic_load_explicit(&ctx->sent_since_quiet, memory_order_relaxed) == 1;
    atomic_store_explicit(&ctx->sends_singly, singly, memory_order_relaxed);
    atomic_store_explicit(&ctx->sent_since_quiet, 0, memory_order_relaxed);
    complete_channel(call, ctx->channel);
}

static bool is_unsettled(const shmemi_ctx *ctx)
{
    const shmemi_channel *channel = ctx->channel;
    return channel && shmemi_channel_unsettled(channel);
}

void shmemi_complete_pe(const char *call, shmemi_ctx *ctx, int pe)
{
    shmemi_request request;
    if (!is_unsettled(ctx) || !shmemi_channel_track(ctx->channel, pe, &request))
        return;
    shmemi_wait wait = {call, SHMEMI_AWAITING_NETWORK, .pe = pe, .channel = ctx->channel};
    while (!shmemi_channel_complete(ctx->channel, request))
        shmemi_wait_turn(&wait);
}

void shmemi_pe_quiet(const char *call, shmemi_ctx *ctx, const int *target_pes, size_t npes)
{
    shmemi_check_initialized(call);
    if (npes == 0 || ctx->handle == SHMEM_CTX_INVALID)
        return;
    if (!target_pes)
        shmemi_misuse_null_buffer(call, npes * sizeof *target_pes);
    /* Asking all before waiting for any lets the round trips overlap. */
    for (size_t i = 0; i < npes; i++) {
        int pe = shmemi_target_pe(call, ctx, target_pes[i]);
        if (is_unsettled(ctx))
            shmemi_channel_track(ctx->channel, pe, &(shmemi_request){0});
    }
    complete_gpu_work(call, ctx);
    for (size_t i = 0; i < npes; i++)
        shmemi_complete_pe(call, ctx, shmemi_target_pe(call, ctx, target_pes[i]));
    atomic_thread_fence(memory_order_seq_cst);
}

void shmemi_quiet(const char *call, shmemi_ctx *ctx)
{
    shmemi_check_initialized(call);
    complete_gpu_work(call, ctx);
    if (is_unsettled(ctx))
        complete_network(call, ctx);
    atomic_thread_fence(memory_order_seq_cst);
}

/* Another thread may be destroying a context, but its channel stays. */
void shmemi_quiet_shared(const char *call)
{
    for (int place = SHMEMI_FIRST_CREATED_CTX; place < shmemi_state.shared_ctx_end; place++) {
        shmemi_ctx *ctx = &shmemi_state.contexts[place];
        shmemi_channel *channel = ctx->channel;
        if (!ctx->shared)
            continue;
        complete_gpu_work(call, ctx);
        if (channel && shmemi_channel_unsettled(channel))
            complete_channel(call, channel);
    }
    shmemi_quiet(call, SHMEMI_DEFAULT_CTX);
}

/* The network orders its own transfers. Only those that a store or a copy could overtake must be
 * completed. */
void shmemi_fence(const char *call, shmemi_ctx *ctx)
{
    shmemi_check_initialized(call);
    complete_gpu_work(call, ctx);
    if (is_unsettled(ctx)) {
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
