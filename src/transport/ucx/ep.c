/* The life of an endpoint, and the state of its transfers. */
#include "transport/ucx/ep.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "transport/ucx/mute.h"

#include <stdlib.h>

transport_state shmemi_transport;

/* If that PE has failed, its message or the launcher's has the cause, and this does not return. */
static bool must_report(int pe, ucs_status_t status)
{
    if (SHMEMI_LIKELY(status == UCS_OK) || shmemi_survive_loss(pe))
        return false;
    shmemi_await_job_end();
    return true;
}

void shmemi_check_link(int pe, ucs_status_t status, const char *action)
{
    if (must_report(pe, status))
        shmemi_die(EP_WORK, "cannot %s PE %d: %s", action, pe, ucs_status_string(status));
}

void shmemi_ep_check(const shmemi_ep *ep, ucs_status_t status, const char *action)
{
    shmemi_check_link(ep->pe, status, action);
}

static void on_broken(void *pe, ucp_ep_h connection, ucs_status_t status)
{
    (void)connection;
    shmemi_check_link((int)(intptr_t)pe, status, "keep the link to");
}

ucs_status_t shmemi_connect(ucp_worker_h worker, int pe, ucp_ep_h *connection, bool *takes_rma)
{
    wire_address *address;
    *connection = NULL;
    if (shmemi_transport.config.address_of(pe, (void **)&address) != SHMEMI_OK)
        return UCS_ERR_INVALID_ADDR;
    *takes_rma = shmemi_transport.takes_rma && address->takes_rma;
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (ucp_address_t *)address->worker,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_broken, (void *)(intptr_t)pe}};
    if (shmemi_transport.config.survives)
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    ucs_status_t status = ucp_ep_create(worker, &params, connection);
    free(address);
    return status;
}

static shmemi_ep *find(shmemi_channel *channel, int pe, bool opened_here, uint32_t opener_channel)
{
    for (shmemi_ep *ep = SLIST_FIRST(&channel->eps_by_pe[pe]); ep; ep = SLIST_NEXT(ep, next_of_pe))
        if (ep->opened_here == opened_here && ep->opener_channel == opener_channel)
            return ep;
    return NULL;
}

static shmemi_ep *create(shmemi_channel *channel, int pe, bool opened_here, uint32_t opener_channel)
{
    shmemi_ep *ep = shmemi_new(1, sizeof *ep);
    ep->channel = channel;
    ep->pe = pe;
    ep->opened_here = opened_here;
    ep->opener_channel = opener_channel;
    STAILQ_INIT(&ep->out.queue);
    STAILQ_INIT(&ep->in.gets);
    STAILQ_INIT(&ep->in.landing);
    STAILQ_INIT(&ep->direct.running);
    ep->direct.unflushed = ep->direct.flushing = ep->direct.unshown = EP_NONE;
    SLIST_INSERT_HEAD(&channel->eps_by_pe[pe], ep, next_of_pe);
    return ep;
}

shmemi_ep *shmemi_ep_if_open(shmemi_channel *channel, int pe)
{
    return find(channel, pe, true, channel->id);
}

shmemi_ep *shmemi_ep_to(shmemi_channel *channel, int pe)
{
    shmemi_ep *ep = shmemi_ep_if_open(channel, pe);
    if (SHMEMI_LIKELY(ep))
        return ep;

    ep = create(channel, pe, true, channel->id);
    if (shmemi_survives())
        shmemi_mute_ucx(); /* the PE may have died */
    ucs_status_t status = shmemi_connect(channel->worker, pe, &ep->ucp_ep, &ep->takes_rma);
    shmemi_unmute_ucx();
    if (!must_report(pe, status))
        return ep;
    if (status == UCS_ERR_INVALID_ADDR)
        shmemi_die(EP_WORK, "cannot get the address of PE %d: %s", pe, shmemi_failure());
    if (status == UCS_ERR_UNREACHABLE)
        shmemi_die(EP_WORK,
                   "cannot reach PE %d: UCX has no transport to it; check UCX_TLS and "
                   "UCX_NET_DEVICES. On one node, the network is used only if UCX_TLS is set",
                   pe);
    shmemi_die(EP_WORK, "cannot reach PE %d: %s", pe, ucs_status_string(status));
}

shmemi_ep *shmemi_ep_from(shmemi_channel *channel, const wire_header *header)
{
    if (header->pe < 0 || header->pe >= shmemi_transport.config.n_pes)
        return NULL;
    shmemi_ep *ep = find(channel, header->pe, !header->from_opener, header->channel);
    if (ep || !header->from_opener)
        return ep;
    return create(channel, header->pe, false, header->channel);
}

void shmemi_ep_drop_keys(shmemi_ep *ep)
{
    for (shmemi_segment_id segment = 0; segment < SHMEMI_USER_SEGMENTS; segment++)
        shmemi_keys_forget(&ep->direct.keys, segment, 0, UINT64_MAX);
}

static void free_ops(ep_op_queue *queue)
{
    for (ep_op *op; (op = STAILQ_FIRST(queue));) {
        STAILQ_REMOVE_HEAD(queue, next);
        if (op->pinned)
            ucp_mem_unmap(shmemi_transport.context, op->pinned);
        free(op);
    }
}

void shmemi_ep_close(shmemi_ep *ep)
{
    free_ops(&ep->out.queue);
    free_ops(&ep->in.gets);
    free_ops(&ep->in.landing);
    free_ops(&ep->direct.running);
    for (ep_message *message; (message = SLIST_FIRST(&ep->in.backlog));) {
        SLIST_REMOVE_HEAD(&ep->in.backlog, next);
        free(message);
    }
    free(ep->out.batch);
    free(ep);
}

void shmemi_ep_release_piece(shmemi_ep *ep, const char *bytes, size_t nbytes)
{
    shmemi_transport.stager->release(bytes, nbytes);
    ep->out.staged_bytes -= nbytes;
}

void shmemi_ep_mark_busy(shmemi_ep *ep)
{
    if (ep->busy)
        return;
    ep->busy = true;
    SLIST_INSERT_HEAD(&ep->channel->busy, ep, next_busy);
}

void shmemi_ep_note_progress(shmemi_ep *ep)
{
    if (ep->opened_here)
        ep->last_progress = ep->channel->last_progress = shmemi_last_awake_ns();
}

ep_op *shmemi_ep_new_op(shmemi_ep *ep)
{
    ep_op *op = ep->channel->spare_op;
    ep->channel->spare_op = NULL;
    return op ? op : shmemi_new(1, sizeof *op);
}

void shmemi_ep_enqueue(shmemi_ep *ep, ep_op *op)
{
    STAILQ_INSERT_TAIL(&ep->out.queue, op, next);
    if (ep->opened_here)
        ep->channel->op_count++;
}

void shmemi_ep_retire(shmemi_ep *ep, ep_op_queue *queue)
{
    ep_op *op = STAILQ_FIRST(queue);
    STAILQ_REMOVE_HEAD(queue, next);
    free(ep->channel->spare_op);
    ep->channel->spare_op = op;
    if (ep->opened_here)
        ep->channel->op_count--;
    ep->channel->moved = true;
}

static uint64_t first_number(const ep_op_queue *queue)
{
    return STAILQ_EMPTY(queue) ? EP_NONE : STAILQ_FIRST(queue)->number;
}

uint64_t shmemi_ep_first_held(const shmemi_ep *ep)
{
    return shmemi_min(shmemi_min(first_number(&ep->out.queue), first_number(&ep->direct.running)),
                      shmemi_min(first_number(&ep->in.gets), first_number(&ep->in.landing)));
}
