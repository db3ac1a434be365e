/* Applying a link's messages in order. Nothing in a message is trusted. */
#include "transport/ucx/link.h"

#include "common/basics.h"

#include <stdlib.h>

static _Noreturn void refuse(int pe, const char *what)
{
    shmemi_die(LINK_WORK, "refused a message from PE %d: %s", pe, what);
}

static char *checked_address(const shmemi_link *link, const wire_record *record, uint64_t nbytes)
{
    const shmemi_segment *segments = shmemi_transport.config.segments;
    if (link->opened_here || record->segment >= SHMEMI_SEGMENTS || nbytes == 0 ||
        !shmemi_fits(record->offset, nbytes, shmemi_segment_size(&segments[record->segment])))
        refuse(link->pe, "its address lies outside this PE's symmetric memory");
    return segments[record->segment].base + record->offset;
}

static bool has_landed(uint64_t ticket)
{
    return ticket == 0 || shmemi_transport.stager->finished(ticket);
}

/* Each apply function returns false, having done nothing, if it must wait for the GPU. */

static bool apply_put(shmemi_link *link, const wire_record *record, const char *payload)
{
    char *dest = checked_address(link, record, record->nbytes);
    if (record->segment == SHMEMI_DEVICE_HEAP)
        return shmemi_transport.stager->write(dest, payload, record->nbytes, link->in.continues,
                                              &link->in.ticket);
    if (!has_landed(link->in.ticket))
        return false;
    link->in.ticket = 0;
    /* Whoever sees this put also sees the earlier ones. */
    atomic_thread_fence(memory_order_release);
    shmemi_copy_bytes(dest, payload, record->nbytes);
    return true;
}

static void answer(shmemi_link *link, wire_kind kind, shmemi_transfer transfer)
{
    link_op op = {.number = ++link->submitted, .kind = kind, .transfer = transfer};
    shmemi_link_enqueue(link, &op);
}

static bool apply_get(shmemi_link *link, const wire_record *record, const char *payload)
{
    uint64_t nbytes;
    if (record->nbytes != sizeof nbytes)
        refuse(link->pe, "a get has no length");
    memcpy(&nbytes, payload, sizeof nbytes);
    answer(link, WIRE_REPLY,
           (shmemi_transfer){.local = checked_address(link, record, nbytes),
                             .local_on_gpu = record->segment == SHMEMI_DEVICE_HEAP,
                             .nbytes = nbytes});
    return true;
}

static bool apply_reply(shmemi_link *link, const wire_record *record, const char *payload)
{
    link_inbound *in = &link->in;
    link_op *get = STAILQ_FIRST(&in->gets);
    if (!get || record->nbytes == 0 || record->nbytes > get->transfer.nbytes - get->moved)
        refuse(link->pe, "it answers a get that was not made");

    char *dest = (char *)get->transfer.local + get->moved;
    if (!get->transfer.local_on_gpu)
        shmemi_copy_bytes(dest, payload, record->nbytes);
    else if (!shmemi_transport.stager->write(dest, payload, record->nbytes, in->continues,
                                             &get->ticket))
        return false;
    get->moved += record->nbytes;
    if (get->moved == get->transfer.nbytes) {
        STAILQ_REMOVE_HEAD(&in->gets, next);
        STAILQ_INSERT_TAIL(&in->landing, get, next);
    }
    return true;
}

static bool apply_key_request(shmemi_link *link, const wire_record *record)
{
    checked_address(link, record, 1);
    if (record->segment != SHMEMI_HOST_HEAP && record->segment != SHMEMI_STATICS)
        refuse(link->pe, "it asks for the key of memory that has none");
    shmemi_transfer key = {.segment = record->segment};
    key.local = shmemi_registry_key(record->segment, record->offset, &key.nbytes);
    answer(link, WIRE_KEY, key);
    return true;
}

static bool apply_record(shmemi_link *link, const wire_record *record, const char *payload)
{
    switch (record->kind) {
    case WIRE_PUT:
        return apply_put(link, record, payload);
    case WIRE_GET:
        return apply_get(link, record, payload);
    case WIRE_REPLY:
        return apply_reply(link, record, payload);
    case WIRE_KEY_REQUEST:
        return apply_key_request(link, record);
    case WIRE_KEY:
        if (!link->direct.key_requested || record->nbytes < sizeof(wire_key))
            refuse(link->pe, "it holds a key that was not asked for");
        shmemi_direct_add_key(link, record->segment, payload);
        return true;
    default:
        refuse(link->pe, "it is of an unknown kind");
    }
}

/* Applies the next message from `*used` on; returns whether it got to the end. */
static bool apply_message(shmemi_link *link, const char *bytes, size_t nbytes, size_t *used)
{
    link_inbound *in = &link->in;
    while (*used < nbytes) {
        wire_record record;
        if (nbytes - *used < sizeof record)
            refuse(link->pe, "it is cut short");
        memcpy(&record, bytes + *used, sizeof record);
        if (record.nbytes > nbytes - *used - sizeof record)
            refuse(link->pe, "it is cut short");
        if (!apply_record(link, &record, bytes + *used + sizeof record))
            return false;
        *used += sizeof record + record.nbytes;
        in->continues = record.continues;
        link->channel->moved = true;
    }
    in->tickets[++in->applied % WIRE_WINDOW] = in->ticket;
    return true;
}

static void hold_back(shmemi_link *link, uint64_t sequence, const char *bytes, size_t nbytes)
{
    link_message *message = shmemi_new(1, sizeof *message + nbytes);
    message->sequence = sequence;
    message->nbytes = nbytes;
    memcpy(message->bytes, bytes, nbytes);

    link_message **place = &SLIST_FIRST(&link->in.backlog);
    while (*place && (*place)->sequence < sequence)
        place = &SLIST_NEXT(*place, next);
    if (*place && (*place)->sequence == sequence)
        refuse(link->pe, "it came twice");
    SLIST_NEXT(message, next) = *place;
    *place = message;
}

void shmemi_inbound_receive(shmemi_channel *channel, const char *bytes, size_t nbytes,
                            ucp_ep_h reply_endpoint)
{
    wire_header header = {.pe = -1};
    if (nbytes >= sizeof header && nbytes <= WIRE_MESSAGE_BYTES)
        memcpy(&header, bytes, sizeof header);
    shmemi_link *link = shmemi_link_from(channel, &header);
    if (!link)
        refuse(header.pe, "it belongs to no link");
    link_inbound *in = &link->in;
    if (!link->endpoint)
        link->endpoint = reply_endpoint;
    if (header.acked > link->out.sent || (header.sequence == 1 && !link->endpoint) ||
        (header.sequence != 0 &&
         (header.sequence <= in->applied || header.sequence - in->settled > WIRE_WINDOW)))
        refuse(link->pe, "it is out of sequence");

    link->out.acked = shmemi_max(link->out.acked, header.acked);
    in->wanted = shmemi_max(in->wanted, header.wanted);
    shmemi_link_mark_busy(link);
    if (header.sequence == 0)
        return;

    /* UCX does not promise to deliver in order. */
    size_t used = sizeof header;
    if (header.sequence != in->applied + 1 || !apply_message(link, bytes, nbytes, &used))
        hold_back(link, header.sequence, bytes + used, nbytes - used);
}

void shmemi_inbound_advance(shmemi_link *link)
{
    link_inbound *in = &link->in;
    for (link_message *message; (message = SLIST_FIRST(&in->backlog));) {
        if (message->sequence != in->applied + 1 ||
            !apply_message(link, message->bytes, message->nbytes, &message->used))
            break;
        SLIST_REMOVE_HEAD(&in->backlog, next);
        free(message);
    }
    /* Asking starts a held-back copy, so in mid-transfer only ask about what the sender wants. */
    uint64_t due = in->continues ? shmemi_min(in->wanted, in->applied) : in->applied;
    while (in->settled < due && has_landed(in->tickets[(in->settled + 1) % WIRE_WINDOW]))
        in->settled++;
    while (!STAILQ_EMPTY(&in->landing) && has_landed(STAILQ_FIRST(&in->landing)->ticket))
        shmemi_link_retire(link, &in->landing);
}

bool shmemi_inbound_owes_ack(const shmemi_link *link)
{
    const link_inbound *in = &link->in;
    return in->reported < in->wanted &&
           in->settled >= shmemi_min(in->wanted, in->reported + WIRE_WINDOW / 4);
}
