/* The life of a link, and the state of its transfers. */
#include "transport/ucx/link.h"

#include "common/clock.h"

#include <stdlib.h>

void shmemi_link_check(const shmemi_link *link, ucs_status_t status, const char *action)
{
    if (status != UCS_OK)
        shmemi_die(LINK_WORK, "cannot %s PE %d: %s", action, link->pe, ucs_status_string(status));
}

static shmemi_link *find(shmemi_channel *channel, int pe, bool opened_here, uint32_t opener_channel)
{
    for (shmemi_link *link = SLIST_FIRST(&channel->links_by_pe[pe]); link;
         link = SLIST_NEXT(link, next_of_pe))
        if (link->opened_here == opened_here && link->opener_channel == opener_channel)
            return link;
    return NULL;
}

static shmemi_link *create(shmemi_channel *channel, int pe, bool opened_here,
                           uint32_t opener_channel)
{
    shmemi_link *link = shmemi_new(1, sizeof *link);
    link->channel = channel;
    link->pe = pe;
    link->opened_here = opened_here;
    link->opener_channel = opener_channel;
    STAILQ_INIT(&link->out.queue);
    STAILQ_INIT(&link->in.gets);
    STAILQ_INIT(&link->in.landing);
    STAILQ_INIT(&link->direct.running);
    link->direct.unflushed = link->direct.flushing = link->direct.unshown = LINK_NONE;
    SLIST_INSERT_HEAD(&channel->links_by_pe[pe], link, next_of_pe);
    return link;
}

shmemi_link *shmemi_link_if_open(shmemi_channel *channel, int pe)
{
    return find(channel, pe, true, channel->id);
}

shmemi_link *shmemi_link_to(shmemi_channel *channel, int pe)
{
    shmemi_link *link = shmemi_link_if_open(channel, pe);
    if (SHMEMI_LIKELY(link))
        return link;

    link = create(channel, pe, true, channel->id);
    wire_address *address;
    shmemi_require(LINK_WORK, shmemi_transport.config.address_of(pe, (void **)&address));
    link->takes_rma = shmemi_transport.takes_rma && address->takes_rma;
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                              .address = (ucp_address_t *)address->worker};
    ucs_status_t status = ucp_ep_create(channel->worker, &params, &link->endpoint);
    if (status == UCS_ERR_UNREACHABLE)
        shmemi_die(LINK_WORK,
                   "cannot reach PE %d: UCX has no transport to it; check UCX_TLS and "
                   "UCX_NET_DEVICES. On one node, the network is used only if UCX_TLS is set",
                   pe);
    shmemi_link_check(link, status, "reach");
    free(address);
    return link;
}

shmemi_link *shmemi_link_from(shmemi_channel *channel, const wire_header *header)
{
    if (header->pe < 0 || header->pe >= shmemi_transport.config.n_pes)
        return NULL;
    shmemi_link *link = find(channel, header->pe, !header->from_opener, header->channel);
    if (link || !header->from_opener)
        return link;
    return create(channel, header->pe, false, header->channel);
}

void shmemi_link_close(shmemi_link *link)
{
    for (link_key *key; (key = SLIST_FIRST(&link->direct.keys));) {
        SLIST_REMOVE_HEAD(&link->direct.keys, next);
        ucp_rkey_destroy(key->rkey);
        free(key);
    }
    free(link->out.batch);
    free(link);
}

void shmemi_link_mark_busy(shmemi_link *link)
{
    if (link->busy)
        return;
    link->busy = true;
    SLIST_INSERT_HEAD(&link->channel->busy, link, next_busy);
}

void shmemi_link_note_progress(shmemi_link *link)
{
    if (link->opened_here)
        link->last_progress = link->channel->last_progress = shmemi_last_awake_ns();
}

link_op *shmemi_link_new_op(shmemi_link *link)
{
    link_op *op = link->channel->spare_op;
    link->channel->spare_op = NULL;
    return op ? op : shmemi_new(1, sizeof *op);
}

void shmemi_link_enqueue(shmemi_link *link, link_op *op)
{
    STAILQ_INSERT_TAIL(&link->out.queue, op, next);
    if (link->opened_here)
        link->channel->op_count++;
}

void shmemi_link_retire(shmemi_link *link, link_op_queue *queue)
{
    link_op *op = STAILQ_FIRST(queue);
    STAILQ_REMOVE_HEAD(queue, next);
    free(link->channel->spare_op);
    link->channel->spare_op = op;
    if (link->opened_here)
        link->channel->op_count--;
    link->channel->moved = true;
}

static uint64_t first_number(const link_op_queue *queue)
{
    return STAILQ_EMPTY(queue) ? LINK_NONE : STAILQ_FIRST(queue)->number;
}

uint64_t shmemi_link_first_held(const shmemi_link *link)
{
    return shmemi_min(
        shmemi_min(first_number(&link->out.queue), first_number(&link->direct.running)),
        shmemi_min(first_number(&link->in.gets), first_number(&link->in.landing)));
}

uint64_t shmemi_link_first_open(const shmemi_link *link)
{
    return shmemi_min(
        shmemi_link_first_held(link),
        shmemi_min(shmemi_outbound_first_unacked(link), shmemi_direct_first_unflushed(link)));
}

bool shmemi_link_advance(shmemi_link *link)
{
    shmemi_direct_advance(link);
    shmemi_inbound_advance(link);
    shmemi_outbound_advance(link);
    return shmemi_link_first_held(link) != LINK_NONE ||
           shmemi_link_first_open(link) <= link->wanted || link->direct.flush ||
           link->direct.unshown != LINK_NONE || !SLIST_EMPTY(&link->in.backlog) ||
           link->in.settled < link->in.applied;
}
