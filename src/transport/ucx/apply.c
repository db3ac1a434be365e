/* What each kind of record does. Nothing in it is trusted. Each apply function returns false,
 * having done nothing, if it must wait for the GPU or for earlier answers to leave. */
#include "transport/ucx/apply.h"

#include "common/basics.h"
#include "transport/ucx/direct.h"
#include "transport/ucx/landing.h"
#include "transport/ucx/outbound.h"
#include "transport/ucx/registry.h"

#include <stdlib.h>

/* Per endpoint. A sender that takes no answers is then held up, instead of filling our memory. */
#define MOST_QUEUED_ANSWERS 8192

void shmemi_refuse(int pe, const char *what)
{
    shmemi_die(EP_WORK, "refused a message from PE %d: %s", pe, what);
}

static char *checked_address(const shmemi_ep *ep, const wire_record *record, uint64_t nbytes)
{
    const shmemi_segment *segments = shmemi_transport.config.segments;
    if (ep->opened_here || record->segment >= SHMEMI_SEGMENTS || nbytes == 0 ||
        !shmemi_fits(record->offset, nbytes, shmemi_segment_size(&segments[record->segment])))
        shmemi_refuse(ep->pe, "its address lies outside this PE's symmetric memory");
    return segments[record->segment].base + record->offset;
}

static char *checked_rows(const shmemi_ep *ep, const wire_record *record, shmemi_rows rows,
                          uint64_t nbytes)
{
    uint64_t extent;
    if (record->segment != SHMEMI_DEVICE_HEAP || nbytes == 0 || nbytes > SHMEMI_MOST_ROWS_BYTES ||
        rows.width == 0 || nbytes % rows.width != 0 || rows.pitch < rows.width ||
        __builtin_mul_overflow(nbytes / rows.width - 1, rows.pitch, &extent) ||
        __builtin_add_overflow(extent, rows.width, &extent))
        shmemi_refuse(ep->pe, "its strides are not valid");
    return checked_address(ep, record, extent);
}

/* Takes the next part of a payload, of which `*left` bytes remain. */
static const char *take(const shmemi_ep *ep, const char *payload, size_t *left, void *part,
                        size_t nbytes)
{
    if (*left < nbytes)
        shmemi_refuse(ep->pe, "a record is cut short");
    memcpy(part, payload, nbytes);
    *left -= nbytes;
    return payload + nbytes;
}

static void check_ended(const shmemi_ep *ep, size_t left)
{
    if (left != 0)
        shmemi_refuse(ep->pe, "a record is too long");
}

static bool apply_put(shmemi_ep *ep, const wire_record *record, const char *payload, size_t rest)
{
    shmemi_rows rows = {0};
    size_t nbytes = record->nbytes;
    if (record->kind == WIRE_PUT_ROWS)
        payload = take(ep, payload, &nbytes, &rows, sizeof rows);
    char *dest = record->kind == WIRE_PUT_ROWS ? checked_rows(ep, record, rows, nbytes)
                                               : checked_address(ep, record, nbytes);
    if (record->segment == SHMEMI_DEVICE_HEAP)
        return shmemi_land_bytes(ep, record, dest, rows, payload, nbytes, rest);
    if (!shmemi_landing_is_next(ep, record))
        return false;
    /* Whoever sees this put also sees the earlier ones. */
    atomic_thread_fence(memory_order_release);
    shmemi_copy_bytes(dest, payload, nbytes);
    return true;
}

static bool apply_packets(shmemi_ep *ep, const wire_record *record, const char *payload)
{
    uint64_t flag;
    size_t nbytes = record->nbytes;
    payload = take(ep, payload, &nbytes, &flag, sizeof flag);
    char *dest = checked_address(ep, record, shmemi_packet_count(nbytes) * sizeof(shmemi_packet));
    if (record->segment != SHMEMI_DEVICE_HEAP || (uintptr_t)dest % sizeof(shmemi_packet) != 0 ||
        flag == 0 || flag > UINT32_MAX)
        shmemi_refuse(ep->pe, "its packets are not valid");
    return shmemi_land_packets(ep, (shmemi_packet *)dest, payload, nbytes, flag);
}

/* Answers are all that this end of an endpoint submits. */
static bool may_answer(const shmemi_ep *ep)
{
    const ep_op *oldest = STAILQ_FIRST(&ep->out.queue);
    return !oldest || ep->submitted - oldest->number + 1 < MOST_QUEUED_ANSWERS;
}

static ep_op *new_answer(shmemi_ep *ep, wire_kind kind, shmemi_transfer transfer)
{
    ep_op *op = shmemi_ep_new_op(ep);
    *op = (ep_op){.kind = kind, .transfer = transfer};
    return op;
}

static void answer(shmemi_ep *ep, ep_op *op)
{
    op->number = ++ep->submitted;
    shmemi_ep_enqueue(ep, op);
}

static bool apply_get(shmemi_ep *ep, const wire_record *record, const char *payload)
{
    shmemi_transfer reply = {.local_on_gpu = record->segment == SHMEMI_DEVICE_HEAP};
    size_t left = record->nbytes;
    if (record->kind == WIRE_GET_ROWS)
        payload = take(ep, payload, &left, &reply.rows, sizeof reply.rows);
    take(ep, payload, &left, &reply.nbytes, sizeof reply.nbytes);
    check_ended(ep, left);
    reply.local = record->kind == WIRE_GET_ROWS ? checked_rows(ep, record, reply.rows, reply.nbytes)
                                                : checked_address(ep, record, reply.nbytes);
    if (!may_answer(ep) || !shmemi_landing_is_next(ep, record))
        return false;
    ep_op *op = new_answer(ep, WIRE_REPLY, reply);
    op->rendezvous = record->to_host && shmemi_rendezvous_suits(&reply);
    op->to_gpu = record->kind == WIRE_GET && !record->to_host;
    op->may_change = record->segment == SHMEMI_HOST_CONTROL;
    answer(ep, op);
    return true;
}

static bool apply_atomic(shmemi_ep *ep, const wire_record *record, const char *payload)
{
    shmemi_atomic_request request;
    size_t left = record->nbytes;
    take(ep, payload, &left, &request, sizeof request);
    check_ended(ep, left);
    char *word = checked_address(ep, record, request.width);
    if (request.op >= SHMEMI_ATOMIC_OPS || (request.width != 4 && request.width != 8) ||
        (uintptr_t)word % request.width != 0)
        shmemi_refuse(ep->pe, "its atomic is not valid");
    bool on_gpu = record->segment == SHMEMI_DEVICE_HEAP;
    if ((record->kind == WIRE_FETCH && !may_answer(ep)) ||
        (!on_gpu && !shmemi_landing_is_next(ep, record)))
        return false;

    uint64_t unused;
    ep_op *reply = record->kind == WIRE_FETCH
                       ? new_answer(ep, WIRE_REPLY, (shmemi_transfer){.nbytes = request.width})
                       : NULL;
    uint64_t *old = reply ? &reply->fetched : NULL;
    if (!on_gpu) {
        *(old ? old : &unused) = shmemi_atomic_apply(word, request);
    } else if (!shmemi_land_atomic(ep, record, word, request, old)) {
        free(reply);
        return false;
    }
    if (reply) {
        reply->transfer.local = old;
        reply->ticket = ep->in.latest.entry;
        answer(ep, reply);
    }
    return true;
}

static ep_op *answered_get(const shmemi_ep *ep, size_t nbytes)
{
    ep_op *get = STAILQ_FIRST(&ep->in.gets);
    if (!get || nbytes == 0 || nbytes > get->transfer.nbytes - get->moved)
        shmemi_refuse(ep->pe, "it answers a get that was not made");
    return get;
}

static void count_reply(ep_inbound *in, size_t nbytes)
{
    ep_op *get = STAILQ_FIRST(&in->gets);
    get->moved += nbytes;
    if (get->moved == get->transfer.nbytes) {
        STAILQ_REMOVE_HEAD(&in->gets, next);
        STAILQ_INSERT_TAIL(&in->landing, get, next);
    }
}

static bool apply_reply(shmemi_ep *ep, const wire_record *record, const char *payload)
{
    ep_op *get = answered_get(ep, record->nbytes);
    char *dest = (char *)get->transfer.local + get->moved;
    if (!get->transfer.local_on_gpu)
        shmemi_copy_bytes(dest, payload, record->nbytes);
    else if (!shmemi_transport.stager->write(dest, (shmemi_rows){0}, payload, record->nbytes,
                                             ep->in.continues, &get->ticket))
        return false;
    count_reply(&ep->in, record->nbytes);
    return true;
}

typedef struct {
    char *address;
    bool on_gpu;
    uint64_t *ticket;
} destination;

static destination destination_of(shmemi_ep *ep, const wire_record *record, size_t nbytes)
{
    if (record->kind == WIRE_PUT)
        return (destination){checked_address(ep, record, nbytes),
                             record->segment == SHMEMI_DEVICE_HEAP, &ep->in.latest.write};
    if (record->kind != WIRE_REPLY)
        shmemi_refuse(ep->pe, "its rendezvous is not valid");
    ep_op *get = answered_get(ep, nbytes);
    return (destination){(char *)get->transfer.local + get->moved, get->transfer.local_on_gpu,
                         &get->ticket};
}

char *shmemi_apply_rendezvous(shmemi_ep *ep, const wire_record *record, size_t nbytes)
{
    shmemi_landing_note(ep, record);
    destination dest = destination_of(ep, record, nbytes);
    if (!dest.on_gpu)
        return record->kind == WIRE_REPLY || shmemi_landing_is_next(ep, record) ? dest.address
                                                                                : NULL;
    if (nbytes > SHMEMI_STAGING_PIECE)
        shmemi_refuse(ep->pe, "its rendezvous is not valid");
    return shmemi_landing_may_copy(ep) ? shmemi_transport.stager->lend(dest.address) : NULL;
}

void shmemi_finish_rendezvous(shmemi_ep *ep, const wire_record *record, const char *bytes,
                              size_t nbytes)
{
    destination dest = destination_of(ep, record, nbytes);
    if (dest.on_gpu)
        *dest.ticket = shmemi_transport.stager->write_lent(dest.address, bytes, nbytes);
    ep->in.continues = false;
    if (record->kind == WIRE_REPLY)
        count_reply(&ep->in, nbytes);
}

static bool apply_key_request(shmemi_ep *ep, const wire_record *record)
{
    check_ended(ep, record->nbytes);
    checked_address(ep, record, 1);
    if (record->segment >= SHMEMI_USER_SEGMENTS ||
        (record->segment == SHMEMI_DEVICE_HEAP && !shmemi_transport.gpu_direct))
        shmemi_refuse(ep->pe, "it asks for the key of memory that has none");
    if (!may_answer(ep))
        return false;
    shmemi_transfer key = {.segment = record->segment};
    key.local = shmemi_registry_key(record->segment, record->offset, &key.nbytes);
    answer(ep, new_answer(ep, WIRE_KEY, key));
    return true;
}

/* UCX's part of the key is opaque. */
static bool apply_key(shmemi_ep *ep, const wire_record *record, const char *payload)
{
    if (!ep->direct.key_requested || record->segment != ep->direct.asked_segment)
        shmemi_refuse(ep->pe, "it holds a key that was not asked for");
    wire_key range;
    size_t left = record->nbytes;
    payload = take(ep, payload, &left, &range, sizeof range);
    uint64_t wanted = ep->direct.asked_offset;
    if (wanted < range.offset || wanted - range.offset >= range.nbytes ||
        range.nbytes > UINT64_MAX - shmemi_max(range.offset, range.address) ||
        !shmemi_direct_add_key(ep, range, left ? payload : NULL))
        shmemi_refuse(ep->pe, "its key does not cover the address that it was asked for");
    return true;
}

static bool apply_show(const shmemi_ep *ep, const wire_record *record)
{
    check_ended(ep, record->nbytes);
    if (ep->opened_here || !shmemi_transport.gpu_direct)
        shmemi_refuse(ep->pe, "it reports a direct put to the GPU, which it cannot have made");
    shmemi_transport.stager->show_direct_writes();
    return true;
}

bool shmemi_apply_record(shmemi_ep *ep, const wire_record *record, const char *payload, size_t rest)
{
    shmemi_landing_note(ep, record);
    switch (record->kind) {
    case WIRE_PUT:
    case WIRE_PUT_ROWS:
        return apply_put(ep, record, payload, rest);
    case WIRE_PUT_PACKETS:
        return apply_packets(ep, record, payload);
    case WIRE_SHOW:
        return apply_show(ep, record);
    case WIRE_GET:
    case WIRE_GET_ROWS:
        return apply_get(ep, record, payload);
    case WIRE_ATOMIC:
    case WIRE_FETCH:
        return apply_atomic(ep, record, payload);
    case WIRE_REPLY:
        return apply_reply(ep, record, payload);
    case WIRE_KEY_REQUEST:
        return apply_key_request(ep, record);
    case WIRE_KEY:
        return apply_key(ep, record, payload);
    default:
        shmemi_refuse(ep->pe, "it is of an unknown kind");
    }
}
