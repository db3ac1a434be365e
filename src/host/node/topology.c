#include "host/node/topology.h"

#include <stdlib.h>

static shmemi_node_facts node;
static shmemi_link *links, *surveyed;
static int *island_pes;
static int island_size, sharers, fewest_multiprocessors, linked_pes;
static bool peer_atomics;

static bool leads_to_other_gpu(shmemi_link link)
{
    return link.path == SHMEMI_PATH_NVLINK || link.path == SHMEMI_PATH_PCIE;
}

static shmemi_link *new_links(const shmemi_node_facts *facts)
{
    shmemi_link *found = shmemi_new((size_t)facts->count * facts->count, sizeof *found);
    shmemi_find_links(facts, found);
    return found;
}

void shmemi_topology_learn(shmemi_gpu_probe *probes)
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
    node = (shmemi_node_facts){.count = count, .probes = probes};
    links = new_links(&node);
    island_pes = shmemi_new(count, sizeof *island_pes);
    island_size = shmemi_find_island(links, count, me, island_pes);
    for (int i = 0; i < island_size; i++)
        island_pes[i] = shmemi_state.job.node_pes[island_pes[i]];
    peer_atomics = true;
    linked_pes = 0;
    for (int i = me * count; i < (me + 1) * count; i++) {
        peer_atomics &= links[i].path == SHMEMI_PATH_NETWORK || links[i].has_atomics;
        linked_pes += leads_to_other_gpu(links[i]);
    }
}

static shmemi_link *survey(void)
{
    shmemi_node_facts all = node;
    shmemi_nvlinks *nvlinks = shmemi_new(node.count, sizeof *nvlinks);
    for (int i = 0; linked_pes && i < node.count; i++)
        shmemi_gpu_read_nvlinks(node.probes[i].pci_id, &nvlinks[i]);
    all.nvlinks = nvlinks;
    if (!linked_pes || shmemi_load_machine(&all.machine))
        all.machine = NULL;
    shmemi_link *found = new_links(&all);
    if (all.machine)
        hwloc_topology_destroy(all.machine);
    free(nvlinks);
    return found;
}

shmemi_members shmemi_own_island(void)
{
    return (shmemi_members){0, 1, island_size, island_pes};
}

static int place_on_node(int pe)
{
    const shmemi_job *job = &shmemi_state.job;
    return shmemi_rank_of(&(shmemi_members){0, 1, job->node_size, job->node_pes}, pe);
}

static shmemi_link link_in(const shmemi_link *table, int from, int to)
{
    int row = place_on_node(from), column = place_on_node(to);
    return row < 0 || column < 0 ? (shmemi_link){.path = SHMEMI_PATH_NETWORK}
                                 : table[row * node.count + column];
}

shmemi_link shmemi_link_between(int from, int to)
{
    return link_in(links, from, to);
}

shmemi_link shmemi_survey_link_to(int pe)
{
    if (!surveyed)
        surveyed = survey();
    return link_in(surveyed, shmemi_state.job.my_pe, pe);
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

bool shmemi_has_atomics_on(int pe)
{
    return peer_atomics || shmemi_link_between(shmemi_state.job.my_pe, pe).has_atomics;
}

void shmemi_topology_close(void)
{
    free((void *)node.probes);
    free(island_pes);
    free(links);
    node = (shmemi_node_facts){0};
    island_pes = NULL;
    free(surveyed);
    links = surveyed = NULL;
    linked_pes = 0;
}
