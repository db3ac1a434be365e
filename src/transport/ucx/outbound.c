/* Turning an endpoint's transfers into records, in order, as the window and the GPU allow. */
#include "transport/ucx/outbound.h"

#include "common/basics.h"
#include "common/digest.h"
#include "transport/ucx/direct.h"
#include "transport/ucx/landing.h"
#include "transport/ucx/message.h"

/* A transfer is not split into records smaller than this, which also keeps small ones whole. */
#define LEAST_PAYLOAD (4 * SHMEMI_KIB)
/* Enough to keep one endpoint busy, and to leave buffers for others. */
#define MOST_STAGED (3 * SHMEMI_STAGING_PIECE)
/* From here on, the two copies that a rendezvous saves cost more than its round trip. */
#define LEAST_RENDEZVOUS (512 * SHMEMI_KIB)
/* A timeout sees progress only from one message to the next. */
#define MOST_RENDEZVOUS (4 * SHMEMI_MIB)
/* With RDMA, a smaller piece is as fast in one message. */
#define LEAST_PIECE_RENDEZVOUS (64 * SHMEMI_KIB)
#define MOST_PASSED_SIGNALS 64

/* A card would have UCX register both buffers, and end the job if it cannot. */
bool shmemi_rendezvous_suits(const shmemi_transfer *transfer)
{
    return shmemi_transport.uses_tcp && shmemi_transport.network.card_count == 0 &&
           transfer->nbytes >= LEAST_RENDEZVOUS && !transfer->local_on_gpu &&
           transfer->segment != SHMEMI_DEVICE_HEAP;
}

static wire_record record_for(const ep_op *op, wire_kind kind)
{
    size_t passed = kind == WIRE_PUT_PACKETS
                        ? op->moved / SHMEMI_PACKET_DATA * sizeof(shmemi_packet)
                        : op->moved;
    return (wire_record){.offset = op->transfer.offset + passed,
                         .kind = kind,
                         .segment = op->transfer.segment,
                         .signals = op->transfer.signals,
                         .to_host = kind == WIRE_GET && !op->transfer.local_on_gpu};
}

/* The transfer changes the target's memory, so it is not complete until its batch is acknowledged.
 */
static void track(shmemi_ep *ep, uint64_t number)
{
    ep_outbound *out = &ep->out;
    out->last_put_sequence = out->batch->sequence;
    uint64_t *first = &out->first_put[out->batch->sequence % WIRE_WINDOW];
    *first = *first ? shmemi_min(*first, number) : number;
}

/* Sends up to `available` bytes of the transfer from `bytes`; returns how many. */
static size_t send_data(shmemi_ep *ep, ep_op *op, const char *bytes, size_t available)
{
    wire_record record = record_for(op, op->kind);
    record.continues = op->moved + available < op->transfer.nbytes;
    uint64_t flag = op->transfer.packet_flag;
    size_t head = flag ? sizeof flag : 0, nbytes = head + available;
    char *payload = shmemi_message_append(ep, record, shmemi_min(nbytes, LEAST_PAYLOAD), &nbytes);
    if (!payload)
        return 0;
    if (head)
        memcpy(payload, &flag, sizeof flag);
    nbytes -= head;
    if (op->may_change && nbytes <= LEAST_PAYLOAD && shmemi_are_words(bytes, nbytes))
        shmemi_load_words(payload + head, bytes, nbytes);
    else
        shmemi_copy_bytes(payload + head, bytes, nbytes);
    op->moved += nbytes;
    if (op->kind != WIRE_REPLY && !op->untracked)
        track(ep, op->number);
    return nbytes;
}

static bool send_from_host(shmemi_ep *ep, ep_op *op)
{
    while (op->moved < op->transfer.nbytes)
        if (!send_data(ep, op, (char *)op->transfer.local + op->moved,
                       op->transfer.nbytes - op->moved))
            return false;
    return true;
}

static bool send_rendezvous(shmemi_ep *ep, ep_op *op, ep_rendezvous rendezvous)
{
    if (ep->out.batch)
        shmemi_message_send(ep, false);
    if (!shmemi_message_append(ep, record_for(op, op->kind), 0, &(size_t){0}))
        return false;
    ep->out.batch->rendezvous = rendezvous;
    op->moved += rendezvous.nbytes;
    if (op->kind == WIRE_PUT && !op->untracked)
        track(ep, op->number);
    shmemi_message_send(ep, rendezvous.sender);
    return true;
}

static bool send_by_rendezvous(shmemi_ep *ep, ep_op *op)
{
    while (op->moved < op->transfer.nbytes) {
        size_t nbytes = shmemi_min(op->transfer.nbytes - op->moved, MOST_RENDEZVOUS);
        if (!send_rendezvous(
                ep, op,
                (ep_rendezvous){(char *)op->transfer.local + op->moved, nbytes, .sender = op}))
            return false;
    }
    return true;
}

static bool reads_gpu(const ep_op *op)
{
    return op->transfer.local_on_gpu && op->kind != WIRE_GET && !op->direct;
}

/* Reads ahead from the GPU, across transfers, while earlier pieces are being sent. */
static void stage_ahead(shmemi_ep *ep)
{
    ep_outbound *out = &ep->out;
    ep_op *op = STAILQ_FIRST(&out->queue);
    for (int seen = 0; op && seen < EP_PIECES; seen++, op = STAILQ_NEXT(op, next)) {
        /* It may yet need pieces, which are in the queue's order. */
        if (op->direct && op->transfer.local_on_gpu)
            return;
        while (reads_gpu(op) && op->staged < op->transfer.nbytes) {
            if (out->piece_count == EP_PIECES || out->staged_bytes >= MOST_STAGED)
                return;
            ep_piece *piece = &out->pieces[(out->first_piece + out->piece_count) % EP_PIECES];
            piece->sent = 0;
            piece->nbytes = shmemi_min(op->transfer.nbytes - op->staged, SHMEMI_STAGING_PIECE);
            piece->bytes =
                shmemi_transport.stager->read((char *)op->transfer.local + op->staged,
                                              op->transfer.rows, piece->nbytes, &piece->ticket);
            if (!piece->bytes)
                return;
            op->staged += piece->nbytes;
            out->staged_bytes += piece->nbytes;
            out->piece_count++;
        }
    }
}

/* The cards then carry it between the two stagers' buffers, and no processor copies it. */
static bool goes_whole(const ep_op *op, const ep_piece *piece)
{
    return shmemi_transport.network.has_rdma && piece->nbytes >= LEAST_PIECE_RENDEZVOUS &&
           (op->kind == WIRE_PUT ? op->transfer.segment == SHMEMI_DEVICE_HEAP : op->to_gpu);
}

/* Returns whether the piece is done with. */
static bool send_piece(shmemi_ep *ep, ep_op *op, ep_piece *piece)
{
    if (goes_whole(op, piece))
        return send_rendezvous(ep, op,
                               (ep_rendezvous){.payload = (void *)piece->bytes, piece->nbytes});
    while (piece->sent < piece->nbytes) {
        size_t nbytes = send_data(ep, op, piece->bytes + piece->sent, piece->nbytes - piece->sent);
        if (nbytes == 0)
            return false;
        piece->sent += nbytes;
    }
    shmemi_ep_release_piece(ep, piece->bytes, piece->nbytes);
    return true;
}

static bool send_from_gpu(shmemi_ep *ep, ep_op *op)
{
    ep_outbound *out = &ep->out;
    while (op->moved < op->transfer.nbytes) {
        stage_ahead(ep);
        ep_piece *piece = &out->pieces[out->first_piece];
        if (out->piece_count == 0 || !shmemi_transport.stager->finished(piece->ticket) ||
            !send_piece(ep, op, piece))
            return false;
        out->first_piece = (out->first_piece + 1) % EP_PIECES;
        out->piece_count--;
    }
    return true;
}

/* One record, whose payload has up to two parts. */
static bool send_whole(shmemi_ep *ep, const ep_op *op, const void *head, size_t head_bytes,
                       const void *rest, size_t rest_bytes)
{
    size_t nbytes = head_bytes + rest_bytes;
    char *room = shmemi_message_append(ep, record_for(op, op->kind), nbytes, &nbytes);
    if (!room)
        return false;
    memcpy(room, head, head_bytes);
    if (rest)
        memcpy(room + head_bytes, rest, rest_bytes);
    if (op->kind == WIRE_PUT_ROWS || op->kind == WIRE_ATOMIC || op->kind == WIRE_FETCH)
        track(ep, op->number);
    return true;
}

static bool expects_reply(const ep_op *op)
{
    return op->kind == WIRE_GET || op->kind == WIRE_GET_ROWS || op->kind == WIRE_FETCH;
}

/* A network card's writes need not be visible to a running kernel until its own PE has asked. */
static void ask_to_show(shmemi_ep *ep)
{
    if (ep->direct.unshown == EP_NONE ||
        !shmemi_message_append(ep, (wire_record){.kind = WIRE_SHOW}, 0, &(size_t){0}))
        return;
    track(ep, ep->direct.unshown);
    ep->direct.unshown = EP_NONE;
}

/* A fence needs no wait between messages, which are applied in order. It does between a message and
 * a direct transfer, and between two direct ones. */
static bool may_start(shmemi_ep *ep, ep_op *op)
{
    if (op->fenced || op->transfer.signals) {
        if (shmemi_direct_first_unflushed(ep) < op->number) {
            shmemi_direct_start_flush(ep);
            return false;
        }
    }
    if (op->fenced) {
        ep->out.fenced_sequence = ep->out.last_put_sequence;
        ep->out.fence_due = true;
        op->fenced = false;
    }
    return !op->direct || ep->out.acked >= ep->out.fenced_sequence;
}

/* A signal waits for the puts before it, but direct transfers behind it need not. */
static void pass_signals(shmemi_ep *ep)
{
    ep_op_queue *queue = &ep->out.queue;
    ep_op *op = STAILQ_FIRST(queue);
    for (int passed = 0; op && !op->fenced && passed < MOST_PASSED_SIGNALS;) {
        ep_op *following = STAILQ_NEXT(op, next);
        if (op->transfer.signals && !op->direct) {
            passed++;
        } else if (passed && op->direct && may_start(ep, op) && shmemi_direct_start(ep, op)) {
            STAILQ_REMOVE(queue, op, ep_op, next);
            STAILQ_INSERT_TAIL(&ep->direct.running, op, next);
        } else {
            return;
        }
        op = following;
    }
}

/* Returns whether all of the transfer has left the queue's care. */
static bool send_op(shmemi_ep *ep, ep_op *op)
{
    const shmemi_transfer *transfer = &op->transfer;
    uint64_t nbytes = transfer->nbytes;
    if (!may_start(ep, op))
        return false;
    if (op->direct && shmemi_direct_start(ep, op))
        return true;
    if (op->direct)
        return false;
    if (op->rendezvous)
        return send_by_rendezvous(ep, op);
    switch (op->kind) {
    case WIRE_GET:
        return send_whole(ep, op, &nbytes, sizeof nbytes, NULL, 0);
    case WIRE_PUT_ROWS:
        return send_whole(ep, op, &transfer->rows, sizeof transfer->rows, transfer->local, nbytes);
    case WIRE_GET_ROWS:
        return send_whole(ep, op, &transfer->rows, sizeof transfer->rows, &nbytes, sizeof nbytes);
    case WIRE_ATOMIC:
    case WIRE_FETCH:
        return send_whole(ep, op, &transfer->atomic, sizeof transfer->atomic, NULL, 0);
    case WIRE_KEY:
        return send_whole(ep, op, transfer->local, nbytes, NULL, 0);
    default:
        return shmemi_gpu_has_done((gpu_tickets){.entry = op->ticket}) &&
               (reads_gpu(op) ? send_from_gpu(ep, op) : send_from_host(ep, op));
    }
}

bool shmemi_outbound_batch(shmemi_ep *ep, ep_op *op)
{
    return !expects_reply(op) && !op->direct && !op->rendezvous && !reads_gpu(op) &&
           STAILQ_EMPTY(&ep->out.queue) && send_op(ep, op);
}

uint64_t shmemi_outbound_first_unacked(const shmemi_ep *ep)
{
    const ep_outbound *out = &ep->out;
    uint64_t first = EP_NONE;
    /* A request to show is for an older transfer than the messages before it. */
    for (uint64_t sequence = out->acked + 1; sequence <= out->last_put_sequence; sequence++)
        if (out->first_put[sequence % WIRE_WINDOW])
            first = shmemi_min(first, out->first_put[sequence % WIRE_WINDOW]);
    return first;
}

/* Asking is put off while more of what is wanted is about to follow. */
static bool needs_ack(const shmemi_ep *ep)
{
    const ep_outbound *out = &ep->out;
    const ep_op *next = STAILQ_FIRST(&out->queue);
    if (out->last_put_sequence <= shmemi_max(out->asked, out->acked))
        return false;
    if (next && next->direct && out->acked < out->fenced_sequence)
        return true;
    uint64_t first = shmemi_outbound_first_unacked(ep);
    return first <= ep->wanted && !(next && next->number == first);
}

static bool owes_ack(const shmemi_ep *ep)
{
    const ep_inbound *in = &ep->in;
    return in->reported < in->wanted &&
           in->settled >= shmemi_min(in->wanted, in->reported + WIRE_WINDOW / 4);
}

void shmemi_outbound_advance(shmemi_ep *ep)
{
    ep_outbound *out = &ep->out;
    ask_to_show(ep);
    for (ep_op *op; (op = STAILQ_FIRST(&out->queue)) && send_op(ep, op);) {
        ep_op_queue *then = op->direct || op->rendezvous ? &ep->direct.running
                            : expects_reply(op)          ? &ep->in.gets
                                                         : NULL;
        if (then) {
            STAILQ_REMOVE_HEAD(&out->queue, next);
            STAILQ_INSERT_TAIL(then, op, next);
        } else {
            shmemi_ep_retire(ep, &out->queue);
        }
    }
    pass_signals(ep);
    if (ep->direct.unflushed <= ep->wanted)
        shmemi_direct_start_flush(ep);

    bool want_ack = needs_ack(ep) || (shmemi_message_is_throttled(ep) && out->asked < out->sent);
    if (out->batch || want_ack || owes_ack(ep))
        shmemi_message_send(ep, want_ack);
}
