/* The process's UCP context, on the devices that this PE should use. */
#include "transport/ucx/devices.h"

#include "common/basics.h"
#include "transport/ucx/cards.h"
#include "transport/ucx/mute.h"
#include "transport/ucx/pinning.h"
#include "transport/ucx/trial.h"
#include "transport/ucx/variables.h"

#include <stdlib.h>

/* `devices` replaces UCX_NET_DEVICES, unless it is NULL. */
static shmemi_status open_context(int n_pes, const char *devices, bool rma, ucp_context_h *context)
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
        if (devices)
            status = ucp_config_modify(config, "NET_DEVICES", devices);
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
    if (shmemi_transport.uses_tcp)
        shmemi_export(SHMEMI_NONBLOCKING_CONNECT, shmemi_transport.config.survives ? "y" : "n");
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

static bool lists(const char *report, const char *transport, const shmemi_card *card)
{
    char resource[96];
    snprintf(resource, sizeof resource, "%s/%s\n", transport, card->name);
    return strstr(report, resource);
}

/* Keeps the cards that UCX_TLS, UCX_NET_DEVICES and ucx.conf leave. No query call tells that. */
static void keep_cards_in_use(shmemi_network *network)
{
    char *report = describe(shmemi_transport.context);
    int count = network->card_count;
    network->card_count = 0;
    network->has_rdma = network->is_silent = false;
    for (int i = 0; i < count; i++) {
        shmemi_card card = network->cards[i];
        card.connects = lists(report, "rc_verbs", &card) || lists(report, "rc_mlx5", &card);
        card.scales &= lists(report, "dc_mlx5", &card);
        card.is_silent &= lists(report, "srd", &card);
        network->has_rdma |= card.connects || card.scales || card.is_silent;
        network->is_silent |= card.is_silent;
        if (lists(report, "", &card))
            network->cards[network->card_count++] = card;
    }
    free(report);
}

static shmemi_status try_pair(const shmemi_card *from, const shmemi_card *to)
{
    ucp_context_h ours = NULL, theirs = NULL;
    shmemi_status status = shmemi_pinning_open(1) || open_context(1, from->name, false, &ours) ||
                           open_context(1, to->name, false, &theirs) ||
                           shmemi_try_cards(ours, theirs);
    shmemi_mute_ucx();
    if (ours)
        ucp_cleanup(ours);
    if (theirs)
        ucp_cleanup(theirs);
    shmemi_unmute_ucx();
    return status;
}

/* Left to itself, UCX gives all of a node's PEs the same card. But PEs on different ones must reach
 * each other, which separate rails do not allow. So each tries the way to the first. */
static const char *choose_card(shmemi_network *network, shmemi_card *chosen)
{
    shmemi_card fastest[SHMEMI_MOST_CARDS];
    uint32_t rate = 0;
    int count = 0;
    for (int i = 0; i < network->card_count; i++)
        rate = shmemi_max(rate, network->cards[i].megabytes_per_s);
    for (int i = 0; i < network->card_count; i++)
        if (network->cards[i].megabytes_per_s == rate)
            fastest[count++] = network->cards[i];
    if (count < 2 || getenv("UCX_NET_DEVICES"))
        return NULL;
    int index = shmemi_transport.config.choose_card(fastest, count);
    *chosen = fastest[index];
    const shmemi_card *other = &fastest[index ? index : 1];
    network->is_chosen = try_pair(other, fastest) == SHMEMI_OK;
    if (!network->is_chosen)
        snprintf(network->why_not_chosen, sizeof network->why_not_chosen,
                 "the card %s does not reach %s (%.80s)", other->name, fastest->name,
                 shmemi_failure());
    return network->is_chosen ? chosen->name : NULL;
}

/* Fails, and leaves the last cause, unless shared memory reaches every PE. */
static shmemi_status do_without_cards(void)
{
    transport_state *transport = &shmemi_transport;
    if (!transport->config.within_node || !has_shared_memory())
        return SHMEMI_FAILED;
    ucp_cleanup(transport->context);
    shmemi_pinning_close();
    shmemi_untune_cards();
    transport->network = (shmemi_network){0};
    transport->takes_rma = transport->config.forces_rma;
    return open_context(transport->config.n_pes, "", transport->takes_rma, &transport->context);
}

shmemi_status shmemi_open_devices(void)
{
    transport_state *transport = &shmemi_transport;
    const shmemi_transport_config *config = &transport->config;
    shmemi_network *network = &transport->network;
    bool networked = !config->within_node || getenv("UCX_TLS") || !has_shared_memory();
    if (networked && shmemi_has_cards()) {
        transport->loses_pages_at_fork = !shmemi_pinning_prepare_fork();
        network->card_count = shmemi_query_cards(network->cards);
        network->misses_cards = network->card_count == 0;
        if (network->misses_cards)
            shmemi_withdraw(SHMEMI_FORK_VARIABLE);
    }
    bool has_cards = network->card_count > 0;
    transport->takes_rma = has_cards || config->forces_rma;
    if (open_context(config->n_pes, networked ? NULL : "", transport->takes_rma,
                     &transport->context))
        return SHMEMI_FAILED;
    if (has_cards) {
        /* It would warn of a danger that this kernel does not have. */
        if (!transport->loses_pages_at_fork)
            shmemi_mute_ucx_at_forks();
        keep_cards_in_use(network);
        shmemi_tune_cards(network->cards, network->card_count);
        shmemi_card chosen;
        const char *devices = choose_card(network, &chosen);
        /* Without RDMA, UCP emulates puts and gets, at any address and for whoever sends one. */
        transport->takes_rma = network->has_rdma || config->forces_rma;
        if (devices || !transport->takes_rma) {
            ucp_cleanup(transport->context);
            if (open_context(config->n_pes, devices, transport->takes_rma, &transport->context))
                return SHMEMI_FAILED;
            keep_cards_in_use(network);
        }
    }
    if (network->card_count > 0 && shmemi_pinning_open(network->card_count) && do_without_cards())
        return SHMEMI_FAILED;
    tune_tcp(transport->context);
    return SHMEMI_OK;
}

const shmemi_network *shmemi_transport_network(void)
{
    return &shmemi_transport.network;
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

const char *shmemi_transport_version(void)
{
    return ucp_get_version_string();
}

char *shmemi_transport_devices(void)
{
    return list_devices(shmemi_transport.context);
}

shmemi_status shmemi_transport_print(FILE *out)
{
    ucp_context_h context;
    fprintf(out, "UCX %s transports and devices:\n", ucp_get_version_string());
    if (open_context(1, NULL, true, &context) != SHMEMI_OK)
        return SHMEMI_FAILED;
    char *devices = list_devices(context);
    ucp_cleanup(context);
    fprintf(out, "  %s\n", devices);
    free(devices);
    return SHMEMI_OK;
}
