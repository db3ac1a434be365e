#include "host/node/topology.h"

#include "host/node/modex.h"
#include "host/node/peers.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *domains; /* by PE; 0 until asked for */
static shmemi_link *links;
static int sharers, fewest_multiprocessors, linked_pes;
static bool peer_atomics;

uint64_t shmemi_domain_of(const char *call, int pe)
{
    if (shmemi_peers.size == shmemi_state.job.n_pes)
        return 1;
    pthread_mutex_lock(&lock);
    if (!domains)
        domains = shmemi_new(shmemi_state.job.n_pes, sizeof *domains);
    if (!domains[pe])
        shmemi_require(call, shmemi_modex_domain(pe, &domains[pe]));
    uint64_t domain = domains[pe];
    pthread_mutex_unlock(&lock);
    return domain;
}

static bool leads_to_other_gpu(shmemi_link link)
{
    return link.path == SHMEMI_PATH_NVLINK || link.path == SHMEMI_PATH_PCIE;
}

void shmemi_topology_learn(const shmemi_gpu_probe *probes)
{
    int count = shmemi_state.job.node_size, me = shmemi_state.job.node_pe;
    sharers = 0;
    fewest_multiprocessors = probes[me].multiprocessors;
    for (int i = 0; i < count; i++) {
        if (probes[i].identity != probes[me].identity)
            continue;
        sharers++;
        fewest_multiprocessors = (int)shmemi_min(fewest_multiprocessors, probes[i].multiprocessors);
    }
    /* Finding the devices is slow, and only SHMEM_DEBUG tells NVLink from PCIe. */
    hwloc_topology_t machine;
    if (sharers == count || !shmemi_state.settings.debug || shmemi_load_machine(&machine))
        machine = NULL;
    links = shmemi_new((size_t)count * count, sizeof *links);
    shmemi_find_links(machine, probes, count, links);
    if (machine)
        hwloc_topology_destroy(machine);
    peer_atomics = true;
    linked_pes = 0;
    for (int i = me * count; i < (me + 1) * count; i++) {
        peer_atomics &= links[i].path == SHMEMI_PATH_NETWORK || links[i].has_atomics;
        linked_pes += leads_to_other_gpu(links[i]);
    }
}

static int place_on_node(int pe)
{
    const shmemi_job *job = &shmemi_state.job;
    return shmemi_rank_of(&(shmemi_members){0, 1, job->node_size, job->node_pes}, pe);
}

shmemi_link shmemi_link_between(int from, int to)
{
    int row = place_on_node(from), column = place_on_node(to);
    return row < 0 || column < 0 ? (shmemi_link){SHMEMI_PATH_NETWORK, 0, false}
                                 : links[row * shmemi_state.job.node_size + column];
}

bool shmemi_is_linked_to(int pe)
{
    return linked_pes && leads_to_other_gpu(shmemi_link_between(shmemi_state.job.my_pe, pe));
}

int shmemi_linked_pes(void)
{
    return linked_pes;
}

bool shmemi_gpus_map_each_other(shmemi_members members)
{
    /* A mapping counts only if it works both ways. */
    for (int from = 0; from < members.size; from++)
        for (int to = 0; to < from; to++)
            if (shmemi_link_between(shmemi_member(&members, from), shmemi_member(&members, to))
                    .path == SHMEMI_PATH_NETWORK)
                return false;
    return true;
}

int shmemi_gpu_sharers(void)
{
    return sharers;
}

int shmemi_multiprocessors_each(void)
{
    return (int)shmemi_max(1, fewest_multiprocessors / sharers);
}

bool shmemi_has_peer_atomics(void)
{
    return peer_atomics;
}

void shmemi_topology_close(void)
{
    free(domains);
    free(links);
    domains = NULL;
    links = NULL;
    linked_pes = 0;
}
