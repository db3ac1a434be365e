/* Taking a link's messages in order. One without the job's key is a stranger's, and is dropped.
 * The others are checked too, and a wrong one ends the job. */
#include "transport/ucx/link.h"

#include "common/basics.h"

#include <stdlib.h>

/* With one PE. Each can hold a window of messages. It is well above the channels that a PE opens.
 */
#define MOST_LINKS 64

/* Applies the next message from `*used` on; returns whether it got to the end. */
static bool apply_message(shmemi_link *link, const char *bytes, size_t nbytes, size_t *used)
{
    link_inbound *in = &link->in;
    while (*used < nbytes) {
        wire_record record;
        if (nbytes - *used < sizeof record)
            shmemi_refuse(link->pe, "it is cut short");
        memcpy(&record, bytes + *used, sizeof record);
        if (record.nbytes > nbytes - *used - sizeof record)
            shmemi_refuse(link->pe, "it is cut short");
        size_t end = *used + sizeof record + record.nbytes;
        if (!shmemi_apply_record(link, &record, bytes + *used + sizeof record, nbytes - end))
            return false;
        *used = end;
        in->continues = record.continues;
        link->channel->moved = true;
    }
    in->awaited[++in->applied % WIRE_WINDOW] = in->latest;
    return true;
}

static bool apply_rendezvous(shmemi_link *link, link_message *message)
{
    link_rendezvous *rendezvous = &message->rendezvous;
    wire_record record;
    memcpy(&record, message->bytes, sizeof record);
    if (!rendezvous->receive) {
        char *dest = shmemi_apply_rendezvous(link, &record, rendezvous->nbytes);
        if (!dest)
            return false;
        ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                      .memory_type = UCS_MEMORY_TYPE_HOST};
        rendezvous->receive = ucp_am_recv_data_nbx(link->channel->worker, rendezvous->payload, dest,
                                                   rendezvous->nbytes, &params);
        link->channel->moved = true;
    }
    bool started = UCS_PTR_IS_PTR(rendezvous->receive);
    ucs_status_t status = started ? ucp_request_check_status(rendezvous->receive)
                                  : UCS_PTR_STATUS(rendezvous->receive);
    if (status == UCS_INPROGRESS)
        return false;
    shmemi_link_check(link, status, "receive from");
    if (started)
        ucp_request_free(rendezvous->receive);
    shmemi_finish_rendezvous(link, &record, rendezvous->nbytes);
    shmemi_link_note_progress(link);
    link->channel->moved = true;
    link->in.awaited[++link->in.applied % WIRE_WINDOW] = link->in.latest;
    return true;
}

static void hold_back(shmemi_link *link, uint64_t sequence, const char *bytes, size_t nbytes,
                      link_rendezvous rendezvous)
{
    link_message *message = shmemi_new(1, sizeof *message + nbytes);
    message->sequence = sequence;
    message->nbytes = nbytes;
    message->rendezvous = rendezvous;
    memcpy(message->bytes, bytes, nbytes);

    link_message **place = &SLIST_FIRST(&link->in.backlog);
    while (*place && (*place)->sequence < sequence)
        place = &SLIST_NEXT(*place, next);
    SLIST_NEXT(message, next) = *place;
    *place = message;
}

static bool is_held(const link_inbound *in, uint64_t sequence)
{
    const link_message *message = SLIST_FIRST(&in->backlog);
    while (message && message->sequence != sequence)
        message = SLIST_NEXT(message, next);
    return message;
}

static unsigned links_with(const shmemi_channel *channel, int pe)
{
    unsigned count = 0;
    for (const shmemi_link *link = SLIST_FIRST(&channel->links_by_pe[pe]); link;
         link = SLIST_NEXT(link, next_of_pe))
        count++;
    return count;
}

static void check_header(const shmemi_link *link, const wire_header *header, size_t nbytes)
{
    const link_inbound *in = &link->in;
    if (in->applied == 0 && links_with(link->channel, link->pe) > MOST_LINKS)
        shmemi_refuse(link->pe, "it opens too many links");
    if (header->acked > link->out.sent || (header->sequence == 1 && !link->endpoint) ||
        shmemi_max(header->sequence, header->wanted) > in->settled + WIRE_WINDOW ||
        (header->sequence == 0 && nbytes > sizeof *header))
        shmemi_refuse(link->pe, "it is out of sequence");
    if (header->sequence != 0 && (header->sequence <= in->applied || is_held(in, header->sequence)))
        shmemi_refuse(link->pe, "it came twice");
}

/* It takes as long wherever they differ. */
static bool has_key(const wire_header *header)
{
    const uint64_t *ours = shmemi_transport.key.words, *theirs = header->key.words;
    return ((ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1])) == 0;
}

bool shmemi_inbound_receive(shmemi_channel *channel, const char *bytes, size_t nbytes,
                            link_rendezvous rendezvous, ucp_ep_h reply_endpoint)
{
    wire_header header;
    if (nbytes < sizeof header || !has_key(memcpy(&header, bytes, sizeof header)))
        return false;
    if (rendezvous.payload && nbytes != sizeof header + sizeof(wire_record))
        shmemi_refuse(header.pe, "its rendezvous is not valid");
    if (nbytes > WIRE_MESSAGE_BYTES)
        shmemi_refuse(header.pe, "it is too long");
    shmemi_link *link = shmemi_link_from(channel, &header);
    if (!link)
        shmemi_refuse(header.pe, "it belongs to no link");
    link_inbound *in = &link->in;
    if (!link->endpoint)
        link->endpoint = reply_endpoint;
    check_header(link, &header, nbytes);

    link->out.acked = shmemi_max(link->out.acked, header.acked);
    in->wanted = shmemi_max(in->wanted, header.wanted);
    shmemi_link_mark_busy(link);
    shmemi_link_note_progress(link);
    if (header.sequence == 0)
        return true;

    /* UCX does not promise to deliver in order. */
    size_t used = sizeof header;
    if (rendezvous.payload || header.sequence != in->applied + 1 ||
        !apply_message(link, bytes, nbytes, &used))
        hold_back(link, header.sequence, bytes + used, nbytes - used, rendezvous);
    return true;
}

void shmemi_inbound_advance(shmemi_link *link)
{
    link_inbound *in = &link->in;
    for (link_message *message; (message = SLIST_FIRST(&in->backlog));) {
        if (message->sequence != in->applied + 1 ||
            !(message->rendezvous.payload
                  ? apply_rendezvous(link, message)
                  : apply_message(link, message->bytes, message->nbytes, &message->used)))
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
        shmemi_link_retire(link, &in->landing);
}

bool shmemi_inbound_owes_ack(const shmemi_link *link)
{
    const link_inbound *in = &link->in;
    return in->reported < in->wanted &&
           in->settled >= shmemi_min(in->wanted, in->reported + WIRE_WINDOW / 4);
}
