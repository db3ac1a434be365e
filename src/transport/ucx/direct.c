/* Transfers of memory that RDMA reaches, by UCP put and get. */
#include "transport/ucx/direct.h"

#include "common/basics.h"
#include "transport/ucx/message.h"
#include "transport/ucx/registry.h"

/* A smaller buffer is left to UCX, which copies the least through its own. */
#define LEAST_PINNED (4 * SHMEMI_KIB)

/* A message would have followed these, so a small get must not pass them. */
static bool has_open_puts(const shmemi_ep *ep)
{
    return !STAILQ_EMPTY(&ep->out.queue) || ep->out.acked < ep->out.last_put_sequence ||
           shmemi_direct_first_unflushed(ep) != EP_NONE;
}

static bool may_pin_anything(void)
{
    return shmemi_transport_pinning_limit() == UINT64_MAX && !shmemi_transport.loses_pages_at_fork;
}

/* A small put from the host is faster in a batch, and a word must arrive whole. */
static bool is_worth_it(const shmemi_ep *ep, const shmemi_transfer *transfer)
{
    if (transfer->nbytes >= SHMEMI_LEAST_DIRECT_BYTES)
        return true;
    if (!shmemi_transport.network.has_rdma ||
        transfer->nbytes < shmemi_transport.config.rdma_threshold)
        return false;
    if (transfer->verb == SHMEMI_GET)
        return !has_open_puts(ep) &&
               (transfer->local_on_gpu || transfer->nbytes >= LEAST_PINNED || may_pin_anything());
    return transfer->verb == SHMEMI_PUT && transfer->local_on_gpu &&
           transfer->segment == SHMEMI_DEVICE_HEAP && transfer->nbytes > sizeof(uint64_t);
}

static bool is_registered_on_gpu(const char *local, size_t nbytes)
{
    for (size_t at = 0, covered; at < nbytes; at += covered)
        if (!shmemi_registry_gpu_handle(local + at, &covered))
            return false;
    return true;
}

bool shmemi_direct_suits(const shmemi_ep *ep, const shmemi_transfer *transfer)
{
    if (!ep->takes_rma || transfer->rows.width || transfer->packet_flag ||
        transfer->segment >= SHMEMI_USER_SEGMENTS || !is_worth_it(ep, transfer))
        return false;
    return (transfer->segment != SHMEMI_DEVICE_HEAP || shmemi_transport.gpu_direct) &&
           (!transfer->local_on_gpu || is_registered_on_gpu(transfer->local, transfer->nbytes));
}

bool shmemi_direct_add_key(shmemi_ep *ep, wire_key range, const char *packed)
{
    ep_key key = {ep->direct.asked_segment, range, NULL};
    if (packed)
        shmemi_ep_check(ep, ucp_ep_rkey_unpack(ep->ucp_ep, packed, &key.rkey),
                        "use the memory key of");
    ep->direct.key_requested = false;
    if (shmemi_keys_add(&ep->direct.keys, key))
        return true;
    if (key.rkey)
        ucp_rkey_destroy(key.rkey);
    return false;
}

static void ask_for_key(shmemi_ep *ep, shmemi_segment_id segment, uint64_t offset)
{
    ep_direct *direct = &ep->direct;
    if (direct->key_requested)
        return;
    wire_record record = {.offset = offset, .kind = WIRE_KEY_REQUEST, .segment = segment};
    direct->key_requested = shmemi_message_append(ep, record, 0, &(size_t){0});
    direct->asked_segment = segment;
    direct->asked_offset = offset;
}

static void leave_to_messages(ep_op *op)
{
    const shmemi_transfer *transfer = &op->transfer;
    const shmemi_segment *heap = &shmemi_transport.config.segments[SHMEMI_DEVICE_HEAP];
    /* The stager does not reach what cudaMalloc gave. */
    if (transfer->local_on_gpu &&
        (uintptr_t)transfer->local - (uintptr_t)heap->base >= shmemi_segment_size(heap))
        shmemi_die(EP_WORK,
                   "PE %d could not register that memory for RDMA, which the registered buffer at "
                   "%p needs; do not register the buffer, or see there why with SHMEM_DEBUG",
                   transfer->pe, transfer->local);
    op->direct = false;
}

/* Whether both sides are registered. */
static bool is_ready(shmemi_ep *ep, ep_op *op)
{
    const shmemi_transfer *transfer = &op->transfer;
    while (op->keyed < transfer->nbytes) {
        uint64_t offset = transfer->offset + op->keyed;
        const ep_key *key = shmemi_keys_find(&ep->direct.keys, transfer->segment, offset);
        if (!key)
            ask_for_key(ep, transfer->segment, offset);
        else if (!key->rkey)
            leave_to_messages(op);
        if (!key || !key->rkey)
            return false;
        op->keyed += key->range.offset + key->range.nbytes - offset;
    }
    if (!transfer->local_on_gpu && transfer->nbytes >= LEAST_PINNED &&
        shmemi_register(transfer->local, transfer->nbytes, false, &op->pinned) != SHMEMI_OK)
        leave_to_messages(op);
    return op->direct;
}

static void on_finished(void *request, ucs_status_t status, void *user_data)
{
    ep_op *op = user_data;
    shmemi_check_link(op->transfer.pe, status, "transfer with");
    op->requests--;
    ucp_request_free(request);
}

/* Asking CUDA what memory this is could block the progress thread, so UCX is told. Returns how many
 * of the bytes one registration covers. */
static size_t describe_gpu_buffer(const char *local, size_t nbytes, ucp_request_param_t *params)
{
    size_t registered = 0;
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    params->memory_type = UCS_MEMORY_TYPE_CUDA;
    params->memh = shmemi_registry_gpu_handle(local, &registered);
    if (!params->memh)
        shmemi_die(EP_WORK,
                   "the buffer at %p was unregistered while in use; call shmem_quiet first", local);
    return shmemi_min(nbytes, registered);
}

bool shmemi_direct_start(shmemi_ep *ep, ep_op *op)
{
    const shmemi_transfer *transfer = &op->transfer;
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.send = on_finished,
        .user_data = op,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    if (!is_ready(ep, op))
        return false;
    params.op_attr_mask |= op->pinned ? UCP_OP_ATTR_FIELD_MEMH : 0;
    params.memh = op->pinned;
    while (op->moved < transfer->nbytes) {
        const ep_key *key =
            shmemi_keys_find(&ep->direct.keys, transfer->segment, transfer->offset + op->moved);
        if (!key)
            shmemi_die(EP_WORK, "a block of the heap was freed while a transfer used it");
        uint64_t into_key = transfer->offset + op->moved - key->range.offset;
        size_t nbytes = shmemi_min(transfer->nbytes - op->moved, key->range.nbytes - into_key);
        char *local = (char *)transfer->local + op->moved;
        uint64_t remote = key->range.address + into_key;
        if (transfer->local_on_gpu)
            nbytes = describe_gpu_buffer(local, nbytes, &params);

        void *request = op->kind == WIRE_PUT
                            ? ucp_put_nbx(ep->ucp_ep, local, nbytes, remote, key->rkey, &params)
                            : ucp_get_nbx(ep->ucp_ep, local, nbytes, remote, key->rkey, &params);
        if (UCS_PTR_IS_PTR(request))
            op->requests++;
        else
            shmemi_ep_check(ep, UCS_PTR_STATUS(request), "transfer with");
        op->moved += nbytes;
        ep->channel->moved = true;
    }
    if (op->kind == WIRE_PUT)
        ep->direct.unflushed = shmemi_min(ep->direct.unflushed, op->number);
    if (op->kind == WIRE_PUT && transfer->segment == SHMEMI_DEVICE_HEAP)
        ep->direct.last_to_gpu = op->number;
    return true;
}

static uint64_t first_sending(const ep_direct *direct)
{
    for (const ep_op *op = STAILQ_FIRST(&direct->running); op; op = STAILQ_NEXT(op, next))
        if (op->direct && op->kind == WIRE_PUT && op->requests > 0)
            return op->number;
    return EP_NONE;
}

static void finish_flush(ep_direct *direct, uint64_t oldest)
{
    if (oldest <= direct->last_to_gpu)
        direct->unshown = shmemi_min(direct->unshown, oldest);
}

/* A finished put has only released its source. A flush covers only those, since it could pass
 * fragments that UCX still has queued. */
void shmemi_direct_start_flush(shmemi_ep *ep)
{
    ep_direct *direct = &ep->direct;
    if (direct->flush || direct->unflushed == EP_NONE)
        return;
    uint64_t uncovered = first_sending(direct);
    if (uncovered <= direct->unflushed)
        return;
    void *request = ucp_ep_flush_nbx(ep->ucp_ep, &(ucp_request_param_t){0});
    if (UCS_PTR_IS_PTR(request)) {
        direct->flush = request;
        direct->flushing = direct->unflushed;
    } else {
        shmemi_ep_check(ep, UCS_PTR_STATUS(request), "flush to");
        finish_flush(direct, direct->unflushed);
    }
    direct->unflushed = uncovered;
    ep->channel->moved = true;
}

void shmemi_direct_advance(shmemi_ep *ep)
{
    ep_direct *direct = &ep->direct;
    bool wrote_to_gpu = false;
    for (const ep_op *op; (op = STAILQ_FIRST(&direct->running)) && op->requests == 0;) {
        wrote_to_gpu |= op->kind == WIRE_GET && op->transfer.local_on_gpu;
        if (op->pinned)
            ucp_mem_unmap(shmemi_transport.context, op->pinned);
        shmemi_ep_retire(ep, &direct->running);
        shmemi_ep_note_progress(ep);
    }
    if (wrote_to_gpu)
        shmemi_transport.stager->show_direct_writes();

    ucs_status_t status = direct->flush ? ucp_request_check_status(direct->flush) : UCS_INPROGRESS;
    if (status == UCS_INPROGRESS)
        return;
    shmemi_ep_check(ep, status, "flush to");
    ucp_request_free(direct->flush);
    finish_flush(direct, direct->flushing);
    direct->flush = NULL;
    direct->flushing = EP_NONE;
    ep->channel->moved = true;
}

uint64_t shmemi_direct_first_unflushed(const shmemi_ep *ep)
{
    return shmemi_min(shmemi_min(ep->direct.unflushed, ep->direct.flushing), ep->direct.unshown);
}
