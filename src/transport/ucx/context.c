/* Opening and closing the transport, and its channels. */
#include "common/descriptors.h"
#include "transport/ucx/cards.h"
#include "transport/ucx/channel.h"
#include "transport/ucx/devices.h"
#include "transport/ucx/mute.h"
#include "transport/ucx/notes.h"
#include "transport/ucx/pinning.h"
#include "transport/ucx/registry.h"
#include "transport/ucx/variables.h"

#include <stdlib.h>

/* A worker's own, for each transport and for waking up. */
#define WORKER_DESCRIPTORS 16
/* Up to two connections to a PE, and as many from its own channel. */
#define TCP_DESCRIPTORS_PER_PE 4

static shmemi_channel *server_channel;
static wire_address *server_address;
static size_t server_address_bytes;

static shmemi_status make_address(void)
{
    ucp_address_t *worker;
    size_t nbytes;
    ucs_status_t status = ucp_worker_get_address(server_channel->worker, &worker, &nbytes);
    if (status != UCS_OK)
        return shmemi_fail("UCX has no address for this PE: %s", ucs_status_string(status));
    server_address_bytes = sizeof *server_address + nbytes;
    server_address = shmemi_new(1, server_address_bytes);
    server_address->takes_rma = shmemi_transport.takes_rma;
    memcpy(server_address->worker, worker, nbytes);
    ucp_worker_release_address(server_channel->worker, worker);
    return SHMEMI_OK;
}

/* UCX would leave it out of connections that may break. It warns of a variable that has no use. */
static void keep_shared_memory(void)
{
    char *devices = shmemi_transport_devices();
    if (strstr(devices, "sysv/") || strstr(devices, "posix/"))
        shmemi_export("UCX_MM_ERROR_HANDLING", "y");
    free(devices);
}

shmemi_status shmemi_transport_open(const shmemi_transport_config *config, shmemi_channel **server)
{
    shmemi_transport = (transport_state){.config = *config};
    if (shmemi_open_devices())
        return SHMEMI_FAILED;
    if (config->survives) {
        keep_shared_memory();
        shmemi_mute_ucx_after_failures();
    }
    if (shmemi_channel_open(&server_channel))
        return SHMEMI_FAILED;
    *server = server_channel;
    return make_address();
}

void shmemi_transport_use_key(shmemi_job_key key)
{
    shmemi_transport.key = key;
}

bool shmemi_transport_needs_early_connections(void)
{
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    bool networked = shmemi_transport.uses_tcp || shmemi_transport.network.card_count > 0;
    return shmemi_transport.config.survives && networked && major == 1 && minor < 14;
}

void shmemi_transport_cut(void)
{
    shmemi_notes_close();
    shmemi_channel_cut(server_channel);
}

void shmemi_transport_close(void)
{
    free(server_address);
    shmemi_notes_close();
    shmemi_channel_close(server_channel);
    shmemi_registry_close();
    ucp_cleanup(shmemi_transport.context);
    shmemi_pinning_close();
    shmemi_untune_cards();
}

const void *shmemi_transport_address(size_t *nbytes)
{
    *nbytes = server_address_bytes;
    return server_address;
}

/* Connections come later, and UCX crashes if it then finds no descriptor. So all channels' must fit
 * into half of those that are left now, and the program keeps the rest. */
static shmemi_status check_descriptors(int channels)
{
    uint64_t sockets =
        shmemi_transport.uses_tcp ? TCP_DESCRIPTORS_PER_PE * shmemi_transport.config.n_pes : 0;
    uint64_t needed = WORKER_DESCRIPTORS + (channels + 1) * sockets;
    uint64_t spare = shmemi_spare_descriptors();
    if (spare < 2 * needed + (uint64_t)channels * WORKER_DESCRIPTORS)
        return shmemi_fail("only %lu more files can be opened; raise \"ulimit -n\"", spare);
    return SHMEMI_OK;
}

static shmemi_status open_for_replies(shmemi_channel **opened)
{
    shmemi_shorten_queues(true);
    shmemi_status status = shmemi_channel_open(opened);
    shmemi_shorten_queues(false);
    return status;
}

shmemi_status shmemi_transport_add_channel(int channels, shmemi_channel **opened)
{
    if (shmemi_transport.config.survives)
        return shmemi_fail("with SHMEM_ON_FAILURE=return, replies reach only the first");
    return check_descriptors(channels) || shmemi_may_pin_worker() || open_for_replies(opened);
}

shmemi_status shmemi_transport_check_gpu_support(void)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    if (ucp_context_query(shmemi_transport.context, &attributes) == UCS_OK &&
        attributes.memory_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA))
        return SHMEMI_OK;
    return shmemi_fail("UCX %s was built without CUDA, or UCX_TLS lacks cuda_copy",
                       ucp_get_version_string());
}

/* When UCX first sets up an endpoint with a CUDA context at hand, it allocates and frees some GPU
 * memory. Freeing waits for running kernels, which may later be waiting for that very endpoint. */
static void let_ucx_probe_the_gpu(void)
{
    shmemi_channel *channel;
    ucp_address_t *address;
    shmemi_require(EP_WORK, open_for_replies(&channel));
    if (ucp_worker_get_address(channel->worker, &address, &(size_t){0}) == UCS_OK) {
        ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = address};
        ucp_ep_create(channel->worker, &params, &(ucp_ep_h){NULL});
        ucp_worker_release_address(channel->worker, address);
    }
    shmemi_channel_close(channel);
}

void shmemi_transport_use_gpu(const shmemi_stager *stager)
{
    if (shmemi_transport_check_gpu_support() == SHMEMI_OK)
        let_ucx_probe_the_gpu();
    shmemi_transport.stager = stager;
}

void shmemi_transport_go_direct(bool direct)
{
    shmemi_transport.gpu_direct = direct;
}
