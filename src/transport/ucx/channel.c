#include "transport/ucx/channel.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "transport/ucx/direct.h"
#include "transport/ucx/inbound.h"
#include "transport/ucx/outbound.h"

#include <stdlib.h>

#define CONGESTED_OPS 4096
#define LOOKS_PER_POLL 16

static ucs_status_t on_message(void *channel, const void *header, size_t header_bytes, void *data,
                               size_t nbytes, const ucp_am_recv_param_t *param)
{
    atomic_fetch_add_explicit(&((shmemi_channel *)channel)->heard, 1, memory_order_relaxed);
    ucp_ep_h reply = param->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP ? param->reply_ep : NULL;
    if (!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        shmemi_inbound_receive(channel, data, nbytes, (ep_rendezvous){0}, reply);
        return UCS_OK;
    }
    ep_rendezvous rendezvous = {.payload = data, .nbytes = nbytes};
    bool kept = shmemi_inbound_receive(channel, header, header_bytes, rendezvous, reply);
    return kept ? UCS_INPROGRESS : UCS_OK;
}

static ucs_status_t on_note(void *channel, const void *header, size_t header_bytes, void *data,
                            size_t nbytes, const ucp_am_recv_param_t *param)
{
    (void)channel, (void)header, (void)header_bytes;
    if (!(param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV))
        shmemi_inbound_receive_note(data, nbytes);
    return UCS_OK;
}

static ucs_status_t listen_for(shmemi_channel *channel, unsigned id, ucp_am_recv_callback_t take)
{
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = id,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = take,
        .arg = channel,
    };
    return ucp_worker_set_am_recv_handler(channel->worker, &handler);
}

shmemi_status shmemi_channel_open(shmemi_channel **opened)
{
    static atomic_uint next_id;
    ucp_worker_h worker;
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucs_status_t status = ucp_worker_create(shmemi_transport.context, &params, &worker);
    if (status != UCS_OK)
        return shmemi_fail("UCX cannot create a worker: %s", ucs_status_string(status));

    shmemi_channel *channel = shmemi_new(1, sizeof *channel);
    pthread_mutex_init(&channel->lock, NULL);
    channel->worker = worker;
    channel->id = next_id++;
    channel->eps_by_pe = shmemi_new(shmemi_transport.config.n_pes, sizeof(ep_list));

    status = listen_for(channel, WIRE_AM_ID, on_message);
    if (status == UCS_OK)
        status = listen_for(channel, WIRE_NOTE_AM_ID, on_note);
    if (status != UCS_OK) {
        shmemi_channel_close(channel);
        return shmemi_fail("UCX cannot receive active messages: %s", ucs_status_string(status));
    }
    *opened = channel;
    return SHMEMI_OK;
}

void shmemi_channel_cut(shmemi_channel *channel)
{
    if (channel->is_cut)
        return;
    pthread_mutex_lock(&channel->lock);
    for (int pe = 0; pe < shmemi_transport.config.n_pes; pe++)
        for (shmemi_ep *ep = SLIST_FIRST(&channel->eps_by_pe[pe]); ep;
             ep = SLIST_NEXT(ep, next_of_pe))
            shmemi_ep_drop_keys(ep);
    ucp_worker_destroy(channel->worker);
    channel->op_count = 0;
    channel->quiets_done = UINT64_MAX;
    channel->is_cut = true;
    pthread_mutex_unlock(&channel->lock);
}

void shmemi_channel_close(shmemi_channel *channel)
{
    shmemi_channel_cut(channel);
    for (ep_message *message, *next = LIST_FIRST(&channel->sending); (message = next);) {
        next = LIST_NEXT(message, sending);
        free(message);
    }
    for (int pe = 0; pe < shmemi_transport.config.n_pes; pe++) {
        for (shmemi_ep *ep; (ep = SLIST_FIRST(&channel->eps_by_pe[pe]));) {
            SLIST_REMOVE_HEAD(&channel->eps_by_pe[pe], next_of_pe);
            shmemi_ep_close(ep);
        }
    }
    for (ep_message *message; (message = SLIST_FIRST(&channel->spare_messages));) {
        SLIST_REMOVE_HEAD(&channel->spare_messages, next);
        free(message);
    }
    pthread_mutex_destroy(&channel->lock);
    free(channel->spare_op);
    free(channel->eps_by_pe);
    free(channel);
}

static void mark_unsettled(shmemi_ep *ep)
{
    if (ep->unsettled)
        return;
    ep->unsettled = true;
    SLIST_INSERT_HEAD(&ep->channel->unsettled, ep, next_unsettled);
    atomic_store(&ep->channel->has_unsettled, true);
}

static void give_work(shmemi_ep *ep)
{
    if (!ep->busy)
        ep->last_progress = shmemi_last_awake_ns();
    shmemi_ep_mark_busy(ep);
}

static wire_kind kind_of(const shmemi_transfer *transfer)
{
    if (transfer->verb == SHMEMI_ATOMIC)
        return transfer->local ? WIRE_FETCH : WIRE_ATOMIC;
    if (transfer->packet_flag)
        return WIRE_PUT_PACKETS;
    if (transfer->rows.width)
        return transfer->verb == SHMEMI_PUT ? WIRE_PUT_ROWS : WIRE_GET_ROWS;
    return transfer->verb == SHMEMI_PUT ? WIRE_PUT : WIRE_GET;
}

bool shmemi_channel_submit(shmemi_channel *channel, const shmemi_transfer *transfer, unsigned flags,
                           shmemi_request *request)
{
    pthread_mutex_lock(&channel->lock);
    shmemi_ep *ep = shmemi_job_status() ? NULL : shmemi_ep_to(channel, transfer->pe);
    if (SHMEMI_UNLIKELY(!ep || !ep->ucp_ep)) {
        *request = (shmemi_request){NULL, 0};
        pthread_mutex_unlock(&channel->lock);
        return true;
    }
    uint64_t fences = atomic_load_explicit(&channel->fences, memory_order_relaxed);
    ep_op op = {
        .number = ++ep->submitted,
        .kind = kind_of(transfer),
        .transfer = *transfer,
        .fenced = fences != ep->fences_seen,
        .untracked = flags & SHMEMI_UNTRACKED,
        .direct = shmemi_direct_suits(ep, transfer),
    };
    op.rendezvous = op.kind == WIRE_PUT && !op.direct && shmemi_rendezvous_suits(transfer);
    ep->fences_seen = fences;
    atomic_store_explicit(&channel->attended, false, memory_order_relaxed);
    if (flags & SHMEMI_TRACKED)
        ep->wanted = op.number;
    if (!op.untracked)
        mark_unsettled(ep);
    give_work(ep);

    bool released = shmemi_outbound_batch(ep, &op);
    if (!released) {
        ep_op *queued = memcpy(shmemi_ep_new_op(ep), &op, sizeof op);
        released = transfer->local == &transfer->atomic.operand;
        if (released)
            queued->transfer.local = &queued->transfer.atomic.operand;
        shmemi_ep_enqueue(ep, queued);
    }
    *request = (shmemi_request){ep, op.number};
    pthread_mutex_unlock(&channel->lock);
    return released;
}

bool shmemi_channel_congested(const shmemi_channel *channel)
{
    return atomic_load_explicit(&channel->op_count, memory_order_relaxed) >= CONGESTED_OPS;
}

static uint64_t first_open(const shmemi_ep *ep)
{
    return shmemi_min(shmemi_ep_first_held(ep), shmemi_min(shmemi_outbound_first_unacked(ep),
                                                           shmemi_direct_first_unflushed(ep)));
}

bool shmemi_ep_advance(shmemi_ep *ep)
{
    shmemi_direct_advance(ep);
    shmemi_inbound_advance(ep);
    shmemi_outbound_advance(ep);
    return shmemi_ep_first_held(ep) != EP_NONE || first_open(ep) <= ep->wanted ||
           ep->direct.flush || ep->direct.unshown != EP_NONE || !SLIST_EMPTY(&ep->in.backlog) ||
           ep->in.settled < ep->in.applied;
}

static bool has_passed(shmemi_channel *channel, shmemi_request request,
                       uint64_t (*first_behind)(const shmemi_ep *))
{
    if (!request.ep || channel->is_cut)
        return true;
    if (pthread_mutex_trylock(&channel->lock) != 0)
        return false;
    bool passed = request.number < first_behind(request.ep);
    pthread_mutex_unlock(&channel->lock);
    return passed;
}

bool shmemi_channel_released(shmemi_channel *channel, shmemi_request request)
{
    return has_passed(channel, request, shmemi_ep_first_held);
}

bool shmemi_channel_complete(shmemi_channel *channel, shmemi_request request)
{
    return has_passed(channel, request, first_open);
}

bool shmemi_channel_track(shmemi_channel *channel, int pe, shmemi_request *request)
{
    pthread_mutex_lock(&channel->lock);
    shmemi_ep *ep = shmemi_ep_if_open(channel, pe);
    if (ep) {
        ep->wanted = ep->submitted;
        give_work(ep);
        *request = (shmemi_request){ep, ep->submitted};
    }
    pthread_mutex_unlock(&channel->lock);
    return ep;
}

void shmemi_channel_fence(shmemi_channel *channel)
{
    atomic_fetch_add_explicit(&channel->fences, 1, memory_order_relaxed);
}

bool shmemi_channel_unsettled(const shmemi_channel *channel)
{
    return atomic_load_explicit(&channel->has_unsettled, memory_order_acquire);
}

uint64_t shmemi_channel_start_quiet(shmemi_channel *channel)
{
    pthread_mutex_lock(&channel->lock);
    for (shmemi_ep *ep; (ep = SLIST_FIRST(&channel->unsettled));) {
        SLIST_REMOVE_HEAD(&channel->unsettled, next_unsettled);
        ep->unsettled = false;
        ep->wanted = ep->quiet_number = ep->submitted;
        give_work(ep);
    }
    uint64_t quiet = ++channel->quiets_started;
    pthread_mutex_unlock(&channel->lock);
    return quiet;
}

bool shmemi_channel_quiet_done(const shmemi_channel *channel, uint64_t quiet)
{
    return atomic_load(&channel->quiets_done) >= quiet;
}

static void advance_eps(shmemi_channel *channel)
{
    bool quiet = true;
    ep_list due = channel->busy;
    SLIST_INIT(&channel->busy);
    for (shmemi_ep *ep; (ep = SLIST_FIRST(&due));) {
        SLIST_REMOVE_HEAD(&due, next_busy);
        bool again = shmemi_ep_advance(ep);
        ep->busy = false;
        if (again) {
            shmemi_ep_mark_busy(ep);
            quiet = quiet && ep->quiet_number < first_open(ep);
        }
    }
    if (quiet && channel->quiets_done != channel->quiets_started) {
        channel->quiets_done = channel->quiets_started;
        channel->has_unsettled = !SLIST_EMPTY(&channel->unsettled);
    }
}

/* Without tcp a look costs far less than the rest of a poll, so it pays to take several. */
static bool hears_anything(shmemi_channel *channel)
{
    int looks = shmemi_transport.uses_tcp || channel->moved ? 1 : LOOKS_PER_POLL;
    while (looks-- > 0)
        if (ucp_worker_progress(channel->worker) > 0)
            return true;
    return false;
}

/* After a failure this PE's memory may hold anything, so no peer must get it. */
static bool lock_to_move(shmemi_channel *channel)
{
    if (pthread_mutex_trylock(&channel->lock) != 0)
        return false;
    if (SHMEMI_LIKELY(!shmemi_job_status()))
        return true;
    pthread_mutex_unlock(&channel->lock);
    return false;
}

bool shmemi_channel_poll(shmemi_channel *channel)
{
    if (!lock_to_move(channel))
        return false;
    channel->moved = false;
    atomic_store_explicit(&channel->attended, true, memory_order_relaxed);
    /* Where no network card reaches GPU memory, UCX copies it, in the current context. */
    bool direct = shmemi_transport.gpu_direct;
    if (direct)
        shmemi_transport.stager->enter();
    /* Sending comes first, since listening may cost a system call. */
    advance_eps(channel);
    if (hears_anything(channel)) {
        channel->moved = true;
        advance_eps(channel);
    }
    if (direct)
        shmemi_transport.stager->leave();
    bool moved = channel->moved;
    pthread_mutex_unlock(&channel->lock);
    return moved;
}

bool shmemi_channel_send_batches(shmemi_channel *channel)
{
    /* With GPUDirect, UCX needs the stager's context, which a poll enters. */
    if (shmemi_transport.gpu_direct || !lock_to_move(channel))
        return false;
    advance_eps(channel);
    bool gone = channel->sends_running == 0;
    pthread_mutex_unlock(&channel->lock);
    return gone;
}

uint64_t shmemi_channel_last_progress(shmemi_channel *channel, int *pe)
{
    if (pthread_mutex_trylock(&channel->lock) != 0)
        return 0;
    const shmemi_ep *slowest = NULL;
    for (const shmemi_ep *ep = SLIST_FIRST(&channel->busy); ep; ep = SLIST_NEXT(ep, next_busy))
        if (ep->opened_here && (*pe < 0 || ep->pe == *pe) &&
            (!slowest || ep->last_progress < slowest->last_progress))
            slowest = ep;
    uint64_t last = slowest ? slowest->last_progress : channel->last_progress;
    if (slowest)
        *pe = slowest->pe;
    pthread_mutex_unlock(&channel->lock);
    return shmemi_max(last, 1);
}

bool shmemi_channel_attended(shmemi_channel *channel)
{
    return atomic_exchange_explicit(&channel->attended, false, memory_order_relaxed);
}

shmemi_channel_state shmemi_channel_arm(shmemi_channel *channel, int *descriptor)
{
    pthread_mutex_lock(&channel->lock);
    if (shmemi_job_status()) {
        pthread_mutex_unlock(&channel->lock);
        *descriptor = -1;
        return SHMEMI_CHANNEL_IDLE;
    }
    ucs_status_t status = ucp_worker_get_efd(channel->worker, descriptor);
    if (status == UCS_OK)
        status = ucp_worker_arm(channel->worker);
    if (status != UCS_OK && status != UCS_ERR_BUSY)
        shmemi_die(EP_WORK, "UCX cannot wait for messages: %s", ucs_status_string(status));
    bool waiting = !SLIST_EMPTY(&channel->busy) || channel->sends_running > 0;
    pthread_mutex_unlock(&channel->lock);
    if (status == UCS_ERR_BUSY)
        return SHMEMI_CHANNEL_ACTIVE;
    return waiting ? SHMEMI_CHANNEL_WAITING : SHMEMI_CHANNEL_IDLE;
}

uint64_t shmemi_channel_heard(const shmemi_channel *channel)
{
    return atomic_load_explicit(&channel->heard, memory_order_relaxed);
}

void shmemi_channel_forget_keys(shmemi_channel *channel, shmemi_segment_id segment, uint64_t from,
                                uint64_t to)
{
    pthread_mutex_lock(&channel->lock);
    for (int pe = 0; pe < shmemi_transport.config.n_pes; pe++) {
        shmemi_ep *ep = shmemi_ep_if_open(channel, pe);
        if (ep)
            shmemi_keys_forget(&ep->direct.keys, segment, from, to);
    }
    pthread_mutex_unlock(&channel->lock);
}
