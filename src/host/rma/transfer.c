/* The paths of a host transfer: a CPU copy, a copy on the GPU, or the network. */
#include "host/rma/transfer.h"

#include "common/revocation.h"
#include "host/node/modex.h"
#include "host/node/topology.h"
#include "host/progress/progress.h"
#include "host/progress/wait.h"
#include "host/rma/channel.h"
#include "host/rma/copy.h"
#include "host/rma/registration.h"

/* An estimate, not measured between GPUs, of where a copy engine makes up for its later start. */
#define LEAST_FOR_LINK SHMEMI_MIB

/* A context that quiets after every transfer gains nothing from batches, and would wake the
 * progress thread for each. */
static bool is_likely_alone(shmemi_ctx *ctx)
{
    uint8_t sent = atomic_load_explicit(&ctx->sent_since_quiet, memory_order_relaxed);
    if (sent < 2)
        atomic_store_explicit(&ctx->sent_since_quiet, sent + 1, memory_order_relaxed);
    return sent == 0 && ctx->sends_singly;
}

void shmemi_send(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer, unsigned flags,
                 bool blocking)
{
    shmemi_channel *channel = shmemi_ctx_channel(ctx);
    shmemi_wait wait = {call, SHMEMI_AWAITING_NETWORK, .pe = transfer->pe, .channel = channel};
    shmemi_request request;
    if (transfer->segment == SHMEMI_STATICS)
        shmemi_check_same_program(call, transfer->pe);
    while (shmemi_channel_congested(channel))
        shmemi_wait_turn(&wait);
    bool is_users = !(flags & SHMEMI_UNTRACKED), alone = is_users && is_likely_alone(ctx);
    bool released =
        shmemi_channel_submit(channel, transfer, alone ? flags | SHMEMI_TRACKED : flags, &request);
    bool sent = (released ? alone : blocking) && shmemi_channel_send_batches(channel);
    shmemi_progress_notify((released || !blocking) && is_users && !sent);
    if (shmemi_state.mappings[SHMEMI_HOST_HEAP].distances[transfer->pe] != SHMEMI_UNMAPPED) {
        ctx->mixed_sent++;
        shmemi_wait_knock(transfer->pe);
    }
    while (blocking && !released) {
        shmemi_wait_turn(&wait);
        released = shmemi_channel_released(channel, request);
    }
    if (SHMEMI_UNLIKELY(shmemi_job_status()))
        shmemi_await_abandonment(call); /* it may have been dropped */
}

static void finish_copy(const char *call, shmemi_ctx *ctx, uint64_t ticket, bool blocking)
{
    if (blocking)
        shmemi_await_copy(call, ticket);
    else
        shmemi_raise_release(&ctx->last_copy, ticket);
}

bool shmemi_takes_link(const shmemi_transfer *transfer)
{
    return transfer->nbytes >= LEAST_FOR_LINK && transfer->local_on_gpu &&
           transfer->segment == SHMEMI_DEVICE_HEAP && shmemi_is_linked_to(transfer->pe);
}

void shmemi_run_on_link(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                        uint64_t *signal_word, uint64_t signal, bool blocking)
{
    int pes = shmemi_state.job.n_pes;
    unsigned link = (transfer->pe - shmemi_state.job.my_pe + pes) % pes;
    shmemi_copy bytes = shmemi_strided_copy(&(shmemi_strided){*transfer, .blocks = 1},
                                            shmemi_mapped_target(transfer), 0);
    shmemi_gpu_task task = {SHMEMI_TASK_LINK_COPY, .link_copy = {bytes, link, signal_word, signal}};
    shmemi_ctx_has_waited(ctx);
    finish_copy(call, ctx, shmemi_start_task(call, task), blocking);
}

static shmemi_route route_of(const shmemi_transfer *transfer)
{
    if (transfer->segment != SHMEMI_DEVICE_HEAP)
        return SHMEMI_ACROSS;
    if (transfer->local_on_gpu)
        return shmemi_is_linked_to(transfer->pe) ? SHMEMI_BETWEEN_GPUS : SHMEMI_WITHIN_GPUS;
    return transfer->verb == SHMEMI_PUT ? SHMEMI_INTO_THE_HEAP : SHMEMI_OUT_OF_THE_HEAP;
}

static void run_on_its_path(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                            bool blocking)
{
    char *target = shmemi_mapped_target(transfer);
    if (!target) {
        shmemi_send(call, ctx, transfer, 0, blocking);
        return;
    }
    void *dest = transfer->verb == SHMEMI_PUT ? target : transfer->local;
    const void *source = transfer->verb == SHMEMI_PUT ? transfer->local : target;
    if (transfer->segment != SHMEMI_DEVICE_HEAP && !transfer->local_on_gpu) {
        shmemi_copy_bytes(dest, source, transfer->nbytes);
        return;
    }
    if (shmemi_takes_link(transfer)) {
        shmemi_run_on_link(call, ctx, transfer, NULL, 0, blocking);
        return;
    }
    shmemi_route route = route_of(transfer);
    shmemi_copy copy = shmemi_plain_copy(dest, source, transfer->nbytes);
    shmemi_ctx_has_waited(ctx);
    if (!shmemi_state.gpu->copy_at_once(copy, route))
        finish_copy(call, ctx, shmemi_start_task(call, shmemi_copy_task(copy, route)), blocking);
}

static void run_piece(const char *call, shmemi_ctx *ctx, const shmemi_strided *piece)
{
    run_on_its_path(call, ctx, &piece->first, true);
}

void shmemi_run_transfer(const char *call, shmemi_ctx *ctx, const shmemi_transfer *transfer,
                         bool blocking)
{
    /* The network reaches no GPU memory but the device heap and some registered buffers. Nor can
     * this call bind a GPU, as that is collective. */
    if (transfer->local_on_gpu && !shmemi_holds(SHMEMI_DEVICE_HEAP, transfer->local, 1) &&
        (!shmemi_state.gpu ||
         (!shmemi_mapped_target(transfer) &&
          !shmemi_is_registered(transfer->local, transfer->nbytes)) ||
         shmemi_memory_kind_of(transfer->local) == SHMEMI_ON_OTHER_GPU))
        shmemi_bounce(call, ctx, &(shmemi_strided){*transfer, .blocks = 1}, run_piece);
    else
        run_on_its_path(call, ctx, transfer, blocking);
}

uint64_t *shmemi_mapped_signal(const uint64_t *sig_addr, int pe)
{
    return shmemi_holds(SHMEMI_DEVICE_HEAP, sig_addr, sizeof *sig_addr)
               ? (uint64_t *)shmemi_mapped(SHMEMI_DEVICE_HEAP, sig_addr, pe)
               : NULL;
}
