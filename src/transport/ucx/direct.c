/* Large transfers of memory that RDMA reaches, by UCP put and get. */
#include "transport/ucx/direct.h"

#include "common/basics.h"
#include "transport/ucx/registry.h"

#include <stdlib.h>

bool shmemi_direct_suits(const shmemi_ep *ep, const shmemi_transfer *transfer)
{
    if (!ep->takes_rma || transfer->nbytes < SHMEMI_LEAST_DIRECT_BYTES || transfer->rows.width ||
        transfer->packet_flag || transfer->segment >= SHMEMI_USER_SEGMENTS)
        return false;
    return (transfer->segment != SHMEMI_DEVICE_HEAP || shmemi_transport.gpu_direct) &&
           (!transfer->local_on_gpu || shmemi_registry_gpu_handle(transfer->local, &(size_t){0}));
}

void shmemi_direct_add_key(shmemi_ep *ep, shmemi_segment_id segment, const char *payload)
{
    ep_key *key = shmemi_new(1, sizeof *key);
    key->segment = segment;
    memcpy(&key->range, payload, sizeof key->range);
    shmemi_ep_check(ep, ucp_ep_rkey_unpack(ep->ucp_ep, payload + sizeof key->range, &key->rkey),
                    "use the memory key of");
    SLIST_INSERT_HEAD(&ep->direct.keys, key, next);
    ep->direct.key_requested = false;
}

void shmemi_direct_forget_key(shmemi_ep *ep, shmemi_segment_id segment, uint64_t offset)
{
    for (ep_key **place = &SLIST_FIRST(&ep->direct.keys), *key; (key = *place);) {
        if (key->segment != segment || key->range.offset != offset) {
            place = &SLIST_NEXT(key, next);
            continue;
        }
        *place = SLIST_NEXT(key, next);
        ucp_rkey_destroy(key->rkey);
        free(key);
    }
}

static const ep_key *find_key(const shmemi_ep *ep, shmemi_segment_id segment, uint64_t offset)
{
    const ep_key *key = SLIST_FIRST(&ep->direct.keys);
    while (key && (key->segment != segment || offset - key->range.offset >= key->range.nbytes))
        key = SLIST_NEXT(key, next);
    return key;
}

static void on_finished(void *request, ucs_status_t status, void *user_data)
{
    ep_op *op = user_data;
    if (status != UCS_OK)
        shmemi_die_of_link("transfer with", op->transfer.pe, status);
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
    while (op->moved < transfer->nbytes) {
        const ep_key *key = find_key(ep, transfer->segment, transfer->offset + op->moved);
        if (!key)
            return false;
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

static bool is_sending(const ep_direct *direct)
{
    for (const ep_op *op = STAILQ_FIRST(&direct->running); op; op = STAILQ_NEXT(op, next))
        if (op->kind == WIRE_PUT && op->requests > 0)
            return true;
    return false;
}

static void finish_flush(ep_direct *direct, uint64_t oldest)
{
    if (oldest <= direct->last_to_gpu)
        direct->unshown = shmemi_min(direct->unshown, oldest);
}

/* A finished put has only released its source. The flush starts after that, so that it cannot pass
 * fragments that UCX still has queued. */
void shmemi_direct_start_flush(shmemi_ep *ep)
{
    ep_direct *direct = &ep->direct;
    if (direct->flush || direct->unflushed == EP_NONE || is_sending(direct))
        return;
    void *request = ucp_ep_flush_nbx(ep->ucp_ep, &(ucp_request_param_t){0});
    if (UCS_PTR_IS_PTR(request)) {
        direct->flush = request;
        direct->flushing = direct->unflushed;
    } else {
        shmemi_ep_check(ep, UCS_PTR_STATUS(request), "flush to");
        finish_flush(direct, direct->unflushed);
    }
    direct->unflushed = EP_NONE;
    ep->channel->moved = true;
}

void shmemi_direct_advance(shmemi_ep *ep)
{
    ep_direct *direct = &ep->direct;
    for (const ep_op *op; (op = STAILQ_FIRST(&direct->running)) && op->requests == 0;) {
        if (op->kind == WIRE_GET && op->transfer.local_on_gpu)
            shmemi_transport.stager->show_direct_writes();
        shmemi_ep_retire(ep, &direct->running);
        shmemi_ep_note_progress(ep);
    }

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
