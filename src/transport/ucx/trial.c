/* Trying what may not work. An error on a channel ends the job, so a trial has its own worker, and
 * an endpoint that survives. */
#include "transport/ucx/trial.h"

#include "common/deadline.h"
#include "common/revocation.h"
#include "transport/ucx/cards.h"
#include "transport/ucx/mute.h"
#include "transport/ucx/registry.h"

#include <sched.h>
#include <stdlib.h>

#define LOCAL_PATIENCE_NS (5 * SHMEMI_SECOND)
#define GPU_PATIENCE_NS (10 * SHMEMI_SECOND)

typedef struct {
    ucp_worker_h worker, target; /* the second only if it is in this process */
    ucp_ep_h ep;
    ucs_status_t status;
    uint64_t patience_ns;
    bool target_sleeps, is_closing;
} trial;

static struct {
    ucp_mem_h handle;
    char *start;
    size_t nbytes;
} offered;

static void on_error(void *context, ucp_ep_h ep, ucs_status_t status)
{
    (void)ep;
    ((trial *)context)->status = status;
}

static ucs_status_t new_worker(ucp_context_h context, ucp_worker_h *worker)
{
    shmemi_shorten_queues(true);
    ucs_status_t status = ucp_worker_create(context, &(ucp_worker_params_t){0}, worker);
    shmemi_shorten_queues(false);
    return status;
}

static bool connect_to(trial *run, ucp_context_h context, const void *address)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLER,
                              .address = address,
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {on_error, run}};
    run->status = new_worker(context, &run->worker);
    if (run->status == UCS_OK)
        run->status = ucp_ep_create(run->worker, &params, &run->ep);
    return run->status == UCS_OK;
}

static ucs_status_t await(const trial *run, void *request)
{
    if (!UCS_PTR_IS_PTR(request))
        return UCS_PTR_STATUS(request);
    uint64_t end = shmemi_awake_ns() + run->patience_ns;
    ucs_status_t status;
    while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS &&
           shmemi_awake_ns() < end && (run->is_closing || !shmemi_job_status())) {
        if (run->target && !run->target_sleeps)
            ucp_worker_progress(run->target);
        if (!ucp_worker_progress(run->worker))
            sched_yield();
    }
    ucp_request_free(request);
    return status == UCS_INPROGRESS ? UCS_ERR_TIMED_OUT : status;
}

/* Returns whether all has gone well so far. */
static bool complete(trial *run, void *request)
{
    ucs_status_t status = await(run, request);
    if (status == UCS_OK)
        status = await(run, ucp_ep_flush_nbx(run->ep, &(ucp_request_param_t){0}));
    if (run->status == UCS_OK)
        run->status = status;
    return run->status == UCS_OK;
}

/* Returns how the trial went. */
static ucs_status_t hang_up(trial *run)
{
    ucs_status_t status = run->status;
    bool is_forced = status != UCS_OK || shmemi_job_status();
    ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                  .flags = is_forced ? UCP_EP_CLOSE_FLAG_FORCE : 0};
    run->is_closing = true;
    run->target_sleeps = is_forced; /* it would start answers that nobody takes */
    if (run->ep)
        await(run, ucp_ep_close_nbx(run->ep, &params));
    if (run->worker)
        ucp_worker_destroy(run->worker);
    if (run->target)
        ucp_worker_destroy(run->target);
    return status;
}

/* To a worker of this process, but through the cards. */
static bool connect_locally(trial *run, ucp_context_h from, ucp_context_h to)
{
    ucp_worker_attr_t target = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS |
                                              UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
                                .address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY};
    run->patience_ns = LOCAL_PATIENCE_NS;
    run->status = new_worker(to, &run->target);
    if (run->status != UCS_OK || (run->status = ucp_worker_query(run->target, &target)) != UCS_OK)
        return false;
    /* A flush is complete only once the other end has answered. The flag makes UCX finish its
     * handshake now: 1.13 aborts if the target is destroyed while its part is still queued. */
    ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                  .flags = UCP_AM_SEND_FLAG_REPLY};
    if (connect_to(run, from, target.address))
        complete(run, ucp_am_send_nbx(run->ep, WIRE_AM_ID, NULL, 0, NULL, 0, &params));
    ucp_worker_release_address(run->target, target.address);
    return run->status == UCS_OK;
}

shmemi_status shmemi_try_cards(ucp_context_h from, ucp_context_h to)
{
    trial run = {0};
    shmemi_mute_ucx();
    connect_locally(&run, from, to);
    ucs_status_t status = hang_up(&run);
    shmemi_unmute_ucx();
    return status == UCS_OK ? SHMEMI_OK : shmemi_fail("%s", ucs_status_string(status));
}

shmemi_status shmemi_transport_offer_trial(char *memory, size_t nbytes, shmemi_trial_key *key)
{
    void *packed;
    size_t packed_bytes;
    if (shmemi_register(memory, nbytes, true, &offered.handle))
        return SHMEMI_FAILED;
    offered.start = memory;
    offered.nbytes = nbytes;
    ucs_status_t status =
        ucp_rkey_pack(shmemi_transport.context, offered.handle, &packed, &packed_bytes);
    if (status != UCS_OK)
        return shmemi_fail("UCX has no key for GPU memory: %s", ucs_status_string(status));
    key->address = (uintptr_t)memory;
    memcpy(key->packed, packed, shmemi_min(packed_bytes, sizeof key->packed));
    ucp_rkey_buffer_release(packed);
    return packed_bytes <= sizeof key->packed
               ? SHMEMI_OK
               : shmemi_fail("UCX's key has %zu bytes; use fewer cards", packed_bytes);
}

static void put_and_get(trial *run, const shmemi_trial_key *key, char *source, char *dest,
                        size_t nbytes)
{
    ucp_request_param_t params = {.op_attr_mask =
                                      UCP_OP_ATTR_FIELD_MEMH | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                  .memh = offered.handle,
                                  .memory_type = UCS_MEMORY_TYPE_CUDA};
    ucp_rkey_h rkey;
    if ((run->status = ucp_ep_rkey_unpack(run->ep, key->packed, &rkey)) != UCS_OK)
        return;
    /* After a failure a request may still hold the key. */
    if (complete(run, ucp_put_nbx(run->ep, source, nbytes, key->address, rkey, &params)) &&
        complete(run, ucp_get_nbx(run->ep, dest, nbytes, key->address, rkey, &params)))
        ucp_rkey_destroy(rkey);
}

/* What UCX emulates needs the target's processor, and so never ends here. */
shmemi_status shmemi_transport_try_one_sided(const shmemi_trial_key *own, char *source, char *dest,
                                             size_t nbytes)
{
    trial run = {0};
    shmemi_mute_ucx();
    shmemi_transport.stager->enter();
    run.target_sleeps = connect_locally(&run, shmemi_transport.context, shmemi_transport.context);
    if (run.target_sleeps)
        put_and_get(&run, own, source, dest, nbytes);
    ucs_status_t status = hang_up(&run);
    shmemi_transport.stager->leave();
    shmemi_unmute_ucx();
    if (status != UCS_OK)
        return shmemi_fail("the card does not reach GPU memory by itself (%s)",
                           ucs_status_string(status));
    shmemi_transport.stager->show_direct_writes();
    return SHMEMI_OK;
}

shmemi_status shmemi_transport_run_trial(int pe, const shmemi_trial_key *key, char *source,
                                         char *dest, size_t nbytes)
{
    trial run = {.patience_ns = GPU_PATIENCE_NS};
    wire_address *address;
    if (shmemi_transport.config.address_of(pe, (void **)&address))
        return SHMEMI_FAILED;
    shmemi_mute_ucx();
    shmemi_transport.stager->enter();
    if (connect_to(&run, shmemi_transport.context, address->worker))
        put_and_get(&run, key, source, dest, nbytes);
    ucs_status_t status = hang_up(&run);
    shmemi_transport.stager->leave();
    shmemi_unmute_ucx();
    free(address);
    if (status != UCS_OK)
        return shmemi_fail("a trial transfer with PE %d failed: %s", pe, ucs_status_string(status));
    shmemi_transport.stager->show_direct_writes();
    return SHMEMI_OK;
}

void shmemi_transport_end_trial(void)
{
    if (offered.handle)
        shmemi_unregister_gpu(offered.handle, offered.start, offered.nbytes);
    offered.handle = NULL;
}
