/* Filling and sending an endpoint's messages. */
#include "transport/ucx/message.h"

#include "common/basics.h"

#include <stdlib.h>

#define MAX_SPARE_MESSAGES 64
/* While UCX holds this many of a channel's messages, each endpoint's window is small. It is never
 * closed, as those may all be for PEs that are stopped. */
#define MOST_UNSENT 128
#define THROTTLED_WINDOW 2

static ep_message *take_message(shmemi_channel *channel)
{
    ep_message *message = SLIST_FIRST(&channel->spare_messages);
    if (message) {
        SLIST_REMOVE_HEAD(&channel->spare_messages, next);
        channel->spare_count--;
    } else if (!(message = malloc(sizeof *message + WIRE_MESSAGE_BYTES))) {
        shmemi_die(EP_WORK, "out of host memory for messages");
    }
    message->sequence = 0;
    message->rendezvous = (ep_rendezvous){0};
    message->used = sizeof(wire_header);
    return message;
}

static void recycle(shmemi_channel *channel, ep_message *message)
{
    if (channel->spare_count == MAX_SPARE_MESSAGES) {
        free(message);
        return;
    }
    SLIST_INSERT_HEAD(&channel->spare_messages, message, next);
    channel->spare_count++;
}

static void finish(ep_message *message)
{
    const ep_rendezvous *rendezvous = &message->rendezvous;
    if (rendezvous->payload && !rendezvous->sender)
        shmemi_ep_release_piece(message->ep, rendezvous->payload, rendezvous->nbytes);
    recycle(message->ep->channel, message);
}

bool shmemi_message_is_throttled(const shmemi_ep *ep)
{
    return ep->channel->sends_running >= MOST_UNSENT &&
           ep->out.sent - ep->out.acked >= THROTTLED_WINDOW;
}

static void on_sent(void *request, ucs_status_t status, void *user_data)
{
    ep_message *message = user_data;
    if (status != UCS_ERR_CANCELED)
        shmemi_ep_check(message->ep, status, "send to");
    LIST_REMOVE(message, sending);
    message->ep->channel->sends_running--;
    if (message->rendezvous.sender)
        message->rendezvous.sender->requests--;
    finish(message);
    ucp_request_free(request);
}

void shmemi_message_send(shmemi_ep *ep, bool want_ack)
{
    shmemi_channel *channel = ep->channel;
    ep_outbound *out = &ep->out;
    ep_message *message = out->batch ? out->batch : take_message(channel);
    if (out->batch)
        out->sent++;
    out->batch = NULL;
    /* Asking early keeps the window from filling. */
    if (want_ack || out->sent - shmemi_max(out->asked, out->acked) >= WIRE_WINDOW / 4)
        out->asked = out->sent;
    ep->in.reported = ep->in.settled;

    wire_header header = {
        message->sequence,  ep->in.settled,  out->asked,          shmemi_transport.config.my_pe,
        ep->opener_channel, ep->opened_here, shmemi_transport.key};
    memcpy(message->bytes, &header, sizeof header);
    message->ep = ep;

    /* UCX frees the connection that it has made for replies, unasked, when the peer dies. */
    bool survives = shmemi_transport.config.survives;
    if (survives && !ep->ucp_ep && !(ep->ucp_ep = shmemi_ep_to(channel, ep->pe)->ucp_ep)) {
        finish(message);
        return;
    }
    bool introduces = ep->opened_here && message->sequence == 1 && !survives;
    ep_rendezvous rendezvous = message->rendezvous;
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .flags = (rendezvous.payload ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER) |
                 (introduces ? UCP_AM_SEND_FLAG_REPLY : 0),
        .cb.send = on_sent,
        .user_data = message,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    void *request = rendezvous.payload
                        ? ucp_am_send_nbx(ep->ucp_ep, WIRE_AM_ID, message->bytes, message->used,
                                          rendezvous.payload, rendezvous.nbytes, &params)
                        : ucp_am_send_nbx(ep->ucp_ep, WIRE_AM_ID, NULL, 0, message->bytes,
                                          message->used, &params);
    if (UCS_PTR_IS_PTR(request)) {
        channel->sends_running++;
        LIST_INSERT_HEAD(&channel->sending, message, sending);
        if (rendezvous.sender)
            rendezvous.sender->requests++;
    } else {
        shmemi_ep_check(ep, UCS_PTR_STATUS(request), "send to");
        finish(message);
    }
    channel->moved = true;
}

char *shmemi_message_append(shmemi_ep *ep, wire_record record, size_t least, size_t *nbytes)
{
    ep_outbound *out = &ep->out;
    if (out->batch && WIRE_MESSAGE_BYTES - out->batch->used < sizeof record + least)
        shmemi_message_send(ep, false);
    if (!out->batch) {
        if (out->sent - out->acked == WIRE_WINDOW || shmemi_message_is_throttled(ep))
            return NULL;
        out->batch = take_message(ep->channel);
        out->batch->sequence = out->sent + 1;
        out->first_put[out->batch->sequence % WIRE_WINDOW] = 0;
    }

    ep_message *batch = out->batch;
    size_t room = WIRE_MESSAGE_BYTES - batch->used - sizeof record;
    /* A cut falls between packets. */
    record.nbytes = *nbytes <= room ? *nbytes : room - room % SHMEMI_PACKET_DATA;
    record.fenced = out->fence_due;
    out->fence_due = false;
    record.continues |= record.nbytes < *nbytes;
    *nbytes = record.nbytes;
    char *start = batch->bytes + batch->used;
    memcpy(start, &record, sizeof record);
    batch->used += sizeof record + record.nbytes;
    return start + sizeof record;
}
