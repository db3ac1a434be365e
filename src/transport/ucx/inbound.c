/* Taking an endpoint's messages in order. One without the job's key is a stranger's, and is
 * dropped. The others are checked too, and a wrong one ends the job. */
#include "transport/ucx/inbound.h"

#include "common/basics.h"
#include "transport/ucx/apply.h"
#include "transport/ucx/landing.h"

#include <stdlib.h>

/* With one PE. Each can hold a window of messages. It is well above the channels that a PE opens.
 */
#define MOST_EPS 64

/* Applies the next message from `*used` on; returns whether it got to the end. */
static bool apply_message(shmemi_ep *ep, const char *bytes, size_t nbytes, size_t *used)
{
    ep_inbound *in = &ep->in;
    while (*used < nbytes) {
        wire_record record;
        if (nbytes - *used < sizeof record)
            shmemi_refuse(ep->pe, "it is cut short");
        memcpy(&record, bytes + *used, sizeof record);
        if (record.nbytes > nbytes - *used - sizeof record)
            shmemi_refuse(ep->pe, "it is cut short");
        size_t end = *used + sizeof record + record.nbytes;
        if (!shmemi_apply_record(ep, &record, bytes + *used + sizeof record, nbytes - end))
            return false;
        *used = end;
        in->continues = record.continues;
        ep->channel->moved = true;
    }
    in->awaited[++in->applied % WIRE_WINDOW] = in->latest;
    return true;
}

static bool apply_rendezvous(shmemi_ep *ep, ep_message *message)
{
    ep_rendezvous *rendezvous = &message->rendezvous;
    wire_record record;
    memcpy(&record, message->bytes, sizeof record);
    if (!rendezvous->receive) {
        char *dest = rendezvous->dest = shmemi_apply_rendezvous(ep, &record, rendezvous->nbytes);
        if (!dest)
            return false;
        ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                      .memory_type = UCS_MEMORY_TYPE_HOST};
        rendezvous->receive = ucp_am_recv_data_nbx(ep->channel->worker, rendezvous->payload, dest,
                                                   rendezvous->nbytes, &params);
        ep->channel->moved = true;
    }
    bool started = UCS_PTR_IS_PTR(rendezvous->receive);
    ucs_status_t status = started ? ucp_request_check_status(rendezvous->receive)
                                  : UCS_PTR_STATUS(rendezvous->receive);
    if (status == UCS_INPROGRESS)
        return false;
    shmemi_ep_check(ep, status, "receive from");
    if (started)
        ucp_request_free(rendezvous->receive);
    shmemi_finish_rendezvous(ep, &record, rendezvous->dest, rendezvous->nbytes);
    shmemi_ep_note_progress(ep);
    ep->channel->moved = true;
    ep->in.awaited[++ep->in.applied % WIRE_WINDOW] = ep->in.latest;
    return true;
}

static void hold_back(shmemi_ep *ep, uint64_t sequence, const char *bytes, size_t nbytes,
                      ep_rendezvous rendezvous)
{
    ep_message *message = shmemi_new(1, sizeof *message + nbytes);
    message->sequence = sequence;
    message->nbytes = nbytes;
    message->rendezvous = rendezvous;
    memcpy(message->bytes, bytes, nbytes);

    ep_message **place = &SLIST_FIRST(&ep->in.backlog);
    while (*place && (*place)->sequence < sequence)
        place = &SLIST_NEXT(*place, next);
    SLIST_NEXT(message, next) = *place;
    *place = message;
}

static bool is_held(const ep_inbound *in, uint64_t sequence)
{
    const ep_message *message = SLIST_FIRST(&in->backlog);
    while (message && message->sequence != sequence)
        message = SLIST_NEXT(message, next);
    return message;
}

static unsigned eps_with(const shmemi_channel *channel, int pe)
{
    unsigned count = 0;
    for (const shmemi_ep *ep = SLIST_FIRST(&channel->eps_by_pe[pe]); ep;
         ep = SLIST_NEXT(ep, next_of_pe))
        count++;
    return count;
}

static void check_header(const shmemi_ep *ep, const wire_header *header, size_t nbytes)
{
    const ep_inbound *in = &ep->in;
    if (in->applied == 0 && eps_with(ep->channel, ep->pe) > MOST_EPS)
        shmemi_refuse(ep->pe, "it opens too many endpoints");
    bool can_reply = ep->ucp_ep || shmemi_transport.config.survives;
    if (header->acked > ep->out.sent || (header->sequence == 1 && !can_reply) ||
        shmemi_max(header->sequence, header->wanted) > in->settled + WIRE_WINDOW ||
        (header->sequence == 0 && nbytes > sizeof *header))
        shmemi_refuse(ep->pe, "it is out of sequence");
    if (header->sequence != 0 && (header->sequence <= in->applied || is_held(in, header->sequence)))
        shmemi_refuse(ep->pe, "it came twice");
}

/* It takes as long wherever they differ. */
static bool is_our_key(const shmemi_job_key *key)
{
    const uint64_t *ours = shmemi_transport.key.words, *theirs = key->words;
    return ((ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1])) == 0;
}

bool shmemi_inbound_receive(shmemi_channel *channel, const char *bytes, size_t nbytes,
                            ep_rendezvous rendezvous, ucp_ep_h reply_ep)
{
    wire_header header;
    if (nbytes < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (!is_our_key(&header.key))
        return false;
    if (rendezvous.payload && nbytes != sizeof header + sizeof(wire_record))
        shmemi_refuse(header.pe, "its rendezvous is not valid");
    if (nbytes > WIRE_MESSAGE_BYTES)
        shmemi_refuse(header.pe, "it is too long");
    shmemi_ep *ep = shmemi_ep_from(channel, &header);
    if (!ep)
        shmemi_refuse(header.pe, "it belongs to no endpoint");
    ep_inbound *in = &ep->in;
    if (!ep->ucp_ep)
        ep->ucp_ep = reply_ep;
    check_header(ep, &header, nbytes);

    ep->out.acked = shmemi_max(ep->out.acked, header.acked);
    in->wanted = shmemi_max(in->wanted, header.wanted);
    shmemi_ep_mark_busy(ep);
    shmemi_ep_note_progress(ep);
    if (header.sequence == 0)
        return true;

    /* UCX does not promise to deliver in order. */
    size_t used = sizeof header;
    if (rendezvous.payload || header.sequence != in->applied + 1 ||
        !apply_message(ep, bytes, nbytes, &used))
        hold_back(ep, header.sequence, bytes + used, nbytes - used, rendezvous);
    return true;
}

void shmemi_inbound_receive_note(const char *bytes, size_t nbytes)
{
    shmemi_job_key key;
    if (nbytes > sizeof key && is_our_key(memcpy(&key, bytes, sizeof key)))
        shmemi_transport.config.take_note(bytes + sizeof key, nbytes - sizeof key);
}

void shmemi_inbound_advance(shmemi_ep *ep)
{
    ep_inbound *in = &ep->in;
    for (ep_message *message; (message = SLIST_FIRST(&in->backlog));) {
        if (message->sequence != in->applied + 1 ||
            !(message->rendezvous.payload
                  ? apply_rendezvous(ep, message)
                  : apply_message(ep, message->bytes, message->nbytes, &message->used)))
            break;
        SLIST_REMOVE_HEAD(&in->backlog, next);
        free(message);
    }
    /* Asking starts a held-back copy, so in mid-transfer only ask about what the sender wants. */
    uint64_t due = in->continues ? shmemi_min(in->wanted, in->applied) : in->applied;
    while (in->settled < due && shmemi_gpu_has_done(in->awaited[(in->settled + 1) % WIRE_WINDOW]))
        in->settled++;
    /* From here on, lone words can take the quicker way again. */
    if (in->settled == in->applied && SLIST_EMPTY(&in->backlog))
        in->latest.entry = in->fenced_entry = 0;
    while (!STAILQ_EMPTY(&in->landing) &&
           shmemi_gpu_has_done((gpu_tickets){.write = STAILQ_FIRST(&in->landing)->ticket}))
        shmemi_ep_retire(ep, &in->landing);
}
