/* What each kind of record does. Nothing in it is trusted. Each apply function returns false,
 * having done nothing, if it must wait for the GPU or for earlier answers to leave. */
#include "transport/ucx/link.h"

#include "common/basics.h"

#include <stdlib.h>

/* Per link. A sender that takes no answers is then held up, instead of filling our memory. */
#define MOST_QUEUED_ANSWERS 8192

void shmemi_refuse(int pe, const char *what)
{
    shmemi_die(LINK_WORK, "refused a message from PE %d: %s", pe, what);
}

static char *checked_address(const shmemi_link *link, const wire_record *record, uint64_t nbytes)
{
    const shmemi_segment *segments = shmemi_transport.config.segments;
    if (link->opened_here || record->segment >= SHMEMI_SEGMENTS || nbytes == 0 ||
        !shmemi_fits(record->offset, nbytes, shmemi_segment_size(&segments[record->segment])))
        shmemi_refuse(link->pe, "its address lies outside this PE's symmetric memory");
    return segments[record->segment].base + record->offset;
}

static char *checked_rows(const shmemi_link *link, const wire_record *record, shmemi_rows rows,
                          uint64_t nbytes)
{
    uint64_t extent;
    if (record->segment != SHMEMI_DEVICE_HEAP || nbytes == 0 || nbytes > SHMEMI_MOST_ROWS_BYTES ||
        rows.width == 0 || nbytes % rows.width != 0 || rows.pitch < rows.width ||
        __builtin_mul_overflow(nbytes / rows.width - 1, rows.pitch, &extent) ||
        __builtin_add_overflow(extent, rows.width, &extent))
        shmemi_refuse(link->pe, "its strides are not valid");
    return checked_address(link, record, extent);
}

/* Takes the next part of a payload, of which `*left` bytes remain. */
static const char *take(const shmemi_link *link, const char *payload, size_t *left, void *part,
                        size_t nbytes)
{
    if (*left < nbytes)
        shmemi_refuse(link->pe, "a record is cut short");
    memcpy(part, payload, nbytes);
    *left -= nbytes;
    return payload + nbytes;
}

static void check_ended(const shmemi_link *link, size_t left)
{
    if (left != 0)
        shmemi_refuse(link->pe, "a record is too long");
}

static bool apply_put(shmemi_link *link, const wire_record *record, const char *payload,
                      size_t rest)
{
    shmemi_rows rows = {0};
    size_t nbytes = record->nbytes;
    if (record->kind == WIRE_PUT_ROWS)
        payload = take(link, payload, &nbytes, &rows, sizeof rows);
    char *dest = record->kind == WIRE_PUT_ROWS ? checked_rows(link, record, rows, nbytes)
                                               : checked_address(link, record, nbytes);
    if (record->segment == SHMEMI_DEVICE_HEAP)
        return shmemi_land_bytes(link, record, dest, rows, payload, nbytes, rest);
    if (!shmemi_landing_is_next(link, record))
        return false;
    /* Whoever sees this put also sees the earlier ones. */
    atomic_thread_fence(memory_order_release);
    shmemi_copy_bytes(dest, payload, nbytes);
    return true;
}

static bool apply_packets(shmemi_link *link, const wire_record *record, const char *payload)
{
    uint64_t flag;
    size_t nbytes = record->nbytes;
    payload = take(link, payload, &nbytes, &flag, sizeof flag);
    char *dest = checked_address(link, record, shmemi_packet_count(nbytes) * sizeof(shmemi_packet));
    if (record->segment != SHMEMI_DEVICE_HEAP || (uintptr_t)dest % sizeof(shmemi_packet) != 0 ||
        flag == 0 || flag > UINT32_MAX)
        shmemi_refuse(link->pe, "its packets are not valid");
    return shmemi_land_packets(link, (shmemi_packet *)dest, payload, nbytes, flag);
}

/* Answers are all that this end of a link submits. */
static bool may_answer(const shmemi_link *link)
{
    const link_op *oldest = STAILQ_FIRST(&link->out.queue);
    return !oldest || link->submitted - oldest->number + 1 < MOST_QUEUED_ANSWERS;
}

static link_op *new_answer(shmemi_link *link, wire_kind kind, shmemi_transfer transfer)
{
    link_op *op = shmemi_link_new_op(link);
    *op = (link_op){.kind = kind, .transfer = transfer};
    return op;
}

static void answer(shmemi_link *link, link_op *op)
{
    op->number = ++link->submitted;
    shmemi_link_enqueue(link, op);
}

static bool apply_get(shmemi_link *link, const wire_record *record, const char *payload)
{
    shmemi_transfer reply = {.local_on_gpu = record->segment == SHMEMI_DEVICE_HEAP};
    size_t left = record->nbytes;
    if (record->kind == WIRE_GET_ROWS)
        payload = take(link, payload, &left, &reply.rows, sizeof reply.rows);
    take(link, payload, &left, &reply.nbytes, sizeof reply.nbytes);
    check_ended(link, left);
    reply.local = record->kind == WIRE_GET_ROWS
                      ? checked_rows(link, record, reply.rows, reply.nbytes)
                      : checked_address(link, record, reply.nbytes);
    if (!may_answer(link) || !shmemi_landing_is_next(link, record))
        return false;
    link_op *op = new_answer(link, WIRE_REPLY, reply);
    op->rendezvous = record->to_host && shmemi_rendezvous_suits(&reply);
    answer(link, op);
    return true;
}

static bool apply_atomic(shmemi_link *link, const wire_record *record, const char *payload)
{
    shmemi_atomic_request request;
    size_t left = record->nbytes;
    take(link, payload, &left, &request, sizeof request);
    check_ended(link, left);
    char *word = checked_address(link, record, request.width);
    if (request.op >= SHMEMI_ATOMIC_OPS || (request.width != 4 && request.width != 8) ||
        (uintptr_t)word % request.width != 0)
        shmemi_refuse(link->pe, "its atomic is not valid");
    bool on_gpu = record->segment == SHMEMI_DEVICE_HEAP;
    if ((record->kind == WIRE_FETCH && !may_answer(link)) ||
        (!on_gpu && !shmemi_landing_is_next(link, record)))
        return false;

    uint64_t unused;
    link_op *reply = record->kind == WIRE_FETCH
                         ? new_answer(link, WIRE_REPLY, (shmemi_transfer){.nbytes = request.width})
                         : NULL;
    uint64_t *old = reply ? &reply->fetched : NULL;
    if (!on_gpu) {
        *(old ? old : &unused) = shmemi_atomic_apply(word, request);
    } else if (!shmemi_land_atomic(link, record, word, request, old)) {
        free(reply);
        return false;
    }
    if (reply) {
        reply->transfer.local = old;
        reply->ticket = link->in.latest.entry;
        answer(link, reply);
    }
    return true;
}

static link_op *answered_get(const shmemi_link *link, size_t nbytes)
{
    link_op *get = STAILQ_FIRST(&link->in.gets);
    if (!get || nbytes == 0 || nbytes > get->transfer.nbytes - get->moved)
        shmemi_refuse(link->pe, "it answers a get that was not made");
    return get;
}

static void count_reply(link_inbound *in, size_t nbytes)
{
    link_op *get = STAILQ_FIRST(&in->gets);
    get->moved += nbytes;
    if (get->moved == get->transfer.nbytes) {
        STAILQ_REMOVE_HEAD(&in->gets, next);
        STAILQ_INSERT_TAIL(&in->landing, get, next);
    }
}

static bool apply_reply(shmemi_link *link, const wire_record *record, const char *payload)
{
    link_op *get = answered_get(link, record->nbytes);
    char *dest = (char *)get->transfer.local + get->moved;
    if (!get->transfer.local_on_gpu)
        shmemi_copy_bytes(dest, payload, record->nbytes);
    else if (!shmemi_transport.stager->write(dest, (shmemi_rows){0}, payload, record->nbytes,
                                             link->in.continues, &get->ticket))
        return false;
    count_reply(&link->in, record->nbytes);
    return true;
}

char *shmemi_apply_rendezvous(shmemi_link *link, const wire_record *record, size_t nbytes)
{
    shmemi_landing_note(link, record);
    if (record->kind == WIRE_PUT && record->segment != SHMEMI_DEVICE_HEAP) {
        char *dest = checked_address(link, record, nbytes);
        return shmemi_landing_is_next(link, record) ? dest : NULL;
    }
    const link_op *get = record->kind == WIRE_REPLY ? answered_get(link, nbytes) : NULL;
    if (!get || get->transfer.local_on_gpu)
        shmemi_refuse(link->pe, "its rendezvous is not valid");
    return (char *)get->transfer.local + get->moved;
}

void shmemi_finish_rendezvous(shmemi_link *link, const wire_record *record, size_t nbytes)
{
    link->in.continues = false;
    if (record->kind == WIRE_REPLY)
        count_reply(&link->in, nbytes);
}

static bool apply_key_request(shmemi_link *link, const wire_record *record)
{
    check_ended(link, record->nbytes);
    checked_address(link, record, 1);
    if (record->segment >= SHMEMI_USER_SEGMENTS ||
        (record->segment == SHMEMI_DEVICE_HEAP && !shmemi_transport.gpu_direct))
        shmemi_refuse(link->pe, "it asks for the key of memory that has none");
    if (!may_answer(link))
        return false;
    shmemi_transfer key = {.segment = record->segment};
    key.local = shmemi_registry_key(record->segment, record->offset, &key.nbytes);
    answer(link, new_answer(link, WIRE_KEY, key));
    return true;
}

/* The transfer that asked is first in the queue. UCX's part of the key is opaque. */
static bool apply_key(shmemi_link *link, const wire_record *record, const char *payload)
{
    const link_op *asker = STAILQ_FIRST(&link->out.queue);
    if (!link->direct.key_requested || record->segment != asker->transfer.segment)
        shmemi_refuse(link->pe, "it holds a key that was not asked for");
    wire_key range;
    size_t left = record->nbytes;
    take(link, payload, &left, &range, sizeof range);
    uint64_t wanted = asker->transfer.offset + asker->moved;
    if (left == 0 || wanted < range.offset || wanted - range.offset >= range.nbytes ||
        range.nbytes > UINT64_MAX - shmemi_max(range.offset, range.address))
        shmemi_refuse(link->pe, "its key does not cover the address that it was asked for");
    shmemi_direct_add_key(link, record->segment, payload);
    return true;
}

static bool apply_show(const shmemi_link *link, const wire_record *record)
{
    check_ended(link, record->nbytes);
    if (link->opened_here || !shmemi_transport.gpu_direct)
        shmemi_refuse(link->pe, "it reports a direct put to the GPU, which it cannot have made");
    shmemi_transport.stager->show_direct_writes();
    return true;
}

bool shmemi_apply_record(shmemi_link *link, const wire_record *record, const char *payload,
                         size_t rest)
{
    shmemi_landing_note(link, record);
    switch (record->kind) {
    case WIRE_PUT:
    case WIRE_PUT_ROWS:
        return apply_put(link, record, payload, rest);
    case WIRE_PUT_PACKETS:
        return apply_packets(link, record, payload);
    case WIRE_SHOW:
        return apply_show(link, record);
    case WIRE_GET:
    case WIRE_GET_ROWS:
        return apply_get(link, record, payload);
    case WIRE_ATOMIC:
    case WIRE_FETCH:
        return apply_atomic(link, record, payload);
    case WIRE_REPLY:
        return apply_reply(link, record, payload);
    case WIRE_KEY_REQUEST:
        return apply_key_request(link, record);
    case WIRE_KEY:
        return apply_key(link, record, payload);
    default:
        shmemi_refuse(link->pe, "it is of an unknown kind");
    }
}
