/* The process's UCP context and its server channel. */
#include "common/descriptors.h"
#include "transport/ucx/ep.h"
#include "transport/ucx/registry.h"

#include <stdlib.h>

/* A worker's own, for each transport and for waking up. */
#define WORKER_DESCRIPTORS 16
/* Up to two connections to a PE, and as many from its own channel. */
#define TCP_DESCRIPTORS_PER_PE 4

static shmemi_channel *server_channel;
static wire_address *server_address;
static size_t server_address_bytes;

static shmemi_status open_context(int n_pes, bool networked, bool rma, ucp_context_h *context)
{
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
        .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (rma ? UCP_FEATURE_RMA : 0),
        .mt_workers_shared = 1,
        .estimated_num_eps = n_pes,
    };
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status == UCS_OK) {
        if (!networked)
            status = ucp_config_modify(config, "NET_DEVICES", "");
        if (status == UCS_OK)
            status = ucp_init(&params, config, context);
        ucp_config_release(config);
    }
    if (status != UCS_OK)
        return shmemi_fail("UCX cannot start: %s; check UCX_TLS and UCX_NET_DEVICES against "
                           "\"ucx_info -d\"",
                           ucs_status_string(status));
    return SHMEMI_OK;
}

/* UCX's report, in which each resource has a line that ends in "transport/device". */
static char *describe(ucp_context_h context)
{
    char *report = NULL;
    size_t nbytes;
    FILE *memory = open_memstream(&report, &nbytes);
    if (!memory)
        shmemi_die("open_memstream", "out of host memory");
    ucp_context_print_info(context, memory);
    fclose(memory);
    return report;
}

/* By default tcp cuts a message into 8 KiB sends, at a fifth of the bandwidth. The key for
 * ucp_config_modify() differs between UCX versions. The variable does not, but UCX warns of it if
 * tcp is not in use. */
static void tune_tcp(ucp_context_h context)
{
    char *report = describe(context);
    shmemi_transport.uses_tcp = strstr(report, " tcp/");
    if (shmemi_transport.uses_tcp && !getenv("UCX_TCP_RX_SEG_SIZE"))
        setenv("UCX_TCP_TX_SEG_SIZE", "64k", false);
    free(report);
}

/* A ucx.conf may leave the PEs of a node nothing but the network. */
static bool has_shared_memory(void)
{
    char *report = NULL;
    size_t nbytes;
    ucp_config_t *config;
    FILE *memory = open_memstream(&report, &nbytes);
    if (!memory)
        shmemi_die("open_memstream", "out of host memory");
    if (ucp_config_read(NULL, NULL, &config) == UCS_OK) {
        ucp_config_print(config, memory, NULL, UCS_CONFIG_PRINT_CONFIG);
        ucp_config_release(config);
    }
    fclose(memory);
    char *list = strstr(report, "\nUCX_TLS=");
    bool excludes = list && list[strlen("\nUCX_TLS=")] == '^', posix = !list, sysv = !list;
    if (list)
        *strchrnul(++list, '\n') = '\0';
    for (const char *name; (name = strsep(&list, "=^,"));) {
        bool both = strcmp(name, "all") == 0 || strcmp(name, "sm") == 0 ||
                    strcmp(name, "shm") == 0 || strcmp(name, "mm") == 0;
        posix |= both || strcmp(name, "posix") == 0;
        sysv |= both || strcmp(name, "sysv") == 0;
    }
    free(report);
    return posix != excludes || sysv != excludes;
}

/* Without RDMA, UCP emulates puts and gets, at any address and for whoever sends one. */
static shmemi_status open_own_context(const shmemi_transport_config *config)
{
    transport_state *transport = &shmemi_transport;
    bool networked = !config->within_node || getenv("UCX_TLS") || !has_shared_memory();
    transport->takes_rma = networked || config->forces_rma;
    if (open_context(config->n_pes, networked, transport->takes_rma, &transport->context))
        return SHMEMI_FAILED;
    if (!transport->takes_rma || config->forces_rma || shmemi_transport_has_rdma())
        return SHMEMI_OK;
    ucp_cleanup(transport->context);
    transport->takes_rma = false;
    return open_context(config->n_pes, networked, false, &transport->context);
}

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

shmemi_status shmemi_transport_open(const shmemi_transport_config *config, shmemi_channel **server)
{
    shmemi_transport = (transport_state){.config = *config};
    if (open_own_context(config) != SHMEMI_OK)
        return SHMEMI_FAILED;
    tune_tcp(shmemi_transport.context);
    if (shmemi_channel_open(&server_channel) != SHMEMI_OK)
        return SHMEMI_FAILED;
    *server = server_channel;
    return make_address();
}

void shmemi_transport_use_key(shmemi_job_key key)
{
    shmemi_transport.key = key;
}

void shmemi_transport_close(void)
{
    free(server_address);
    shmemi_channel_close(server_channel);
    shmemi_registry_close();
    ucp_cleanup(shmemi_transport.context);
}

const void *shmemi_transport_address(size_t *nbytes)
{
    *nbytes = server_address_bytes;
    return server_address;
}

/* Connections come later, and UCX crashes if it then finds no descriptor. So all channels' must fit
 * into half of those that are left now, and the program keeps the rest. */
shmemi_status shmemi_transport_check_descriptors(int channels)
{
    uint64_t sockets =
        shmemi_transport.uses_tcp ? TCP_DESCRIPTORS_PER_PE * shmemi_transport.config.n_pes : 0;
    uint64_t needed = WORKER_DESCRIPTORS + (channels + 1) * sockets;
    uint64_t spare = shmemi_spare_descriptors();
    if (spare < 2 * needed + (uint64_t)channels * WORKER_DESCRIPTORS)
        return shmemi_fail("only %lu more files can be opened; raise \"ulimit -n\"", spare);
    return SHMEMI_OK;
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

bool shmemi_transport_has_rdma(void)
{
    char *report = describe(shmemi_transport.context);
    bool found = strstr(report, " rc_") || strstr(report, " dc_");
    free(report);
    return found;
}

/* When UCX first sets up an endpoint with a CUDA context at hand, it allocates and frees some GPU
 * memory. Freeing waits for running kernels, which may later be waiting for that very endpoint. */
static void let_ucx_probe_the_gpu(void)
{
    shmemi_channel *channel;
    ucp_address_t *address;
    shmemi_require(EP_WORK, shmemi_channel_open(&channel));
    if (ucp_worker_get_address(channel->worker, &address, &(size_t){0}) == UCS_OK) {
        ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                  .address = address};
        ucp_ep_create(channel->worker, &params, &(ucp_ep_h){NULL});
        ucp_worker_release_address(channel->worker, address);
    }
    shmemi_channel_close(channel);
}

void shmemi_transport_use_gpu(const shmemi_stager *stager, bool direct)
{
    if (shmemi_transport_check_gpu_support() == SHMEMI_OK)
        let_ucx_probe_the_gpu();
    shmemi_transport.stager = stager;
    shmemi_transport.gpu_direct = direct;
}

static char *list_devices(ucp_context_h context)
{
    char *report = describe(context), *list = shmemi_new(strlen(report) + 1, 1), *end = list, *rest;
    for (char *line = strtok_r(report, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (strstr(line, " resource "))
            end = stpcpy(end, strrchr(line, ' ') + (end == list));
    free(report);
    return list;
}

char *shmemi_transport_devices(void)
{
    return list_devices(shmemi_transport.context);
}

shmemi_status shmemi_transport_print(FILE *out)
{
    ucp_context_h context;
    fprintf(out, "UCX %s transports and devices:\n", ucp_get_version_string());
    if (open_context(1, true, true, &context) != SHMEMI_OK)
        return SHMEMI_FAILED;
    char *devices = list_devices(context);
    ucp_cleanup(context);
    fprintf(out, "  %s\n", devices);
    free(devices);
    return SHMEMI_OK;
}
