#include "host/node/links.h"

#include <errno.h>
#include <strings.h>

shmemi_status shmemi_load_machine(hwloc_topology_t *machine)
{
    if (hwloc_topology_init(machine) != 0)
        return shmemi_fail("hwloc cannot start: %s", strerror(errno));
    hwloc_topology_set_io_types_filter(*machine, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* The first probes X displays, and can hang on whatever else listens on their ports. */
    hwloc_topology_set_components(*machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "gl");
    hwloc_topology_set_components(*machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "opencl");
    hwloc_topology_set_flags(*machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(*machine) == 0)
        return SHMEMI_OK;
    shmemi_set_failure("hwloc cannot read this node's devices: %s", strerror(errno));
    hwloc_topology_destroy(*machine);
    return SHMEMI_FAILED;
}

static int count_nvlinks(const shmemi_nvlinks *from, const shmemi_nvlinks *to, const char *pci_id)
{
    int count = (int)shmemi_min(from->to_switches, to->to_switches);
    for (int link = 0; link < from->direct; link++)
        count += strcasecmp(from->ends[link], pci_id) == 0;
    return count;
}

static uint32_t pcie_bandwidth(hwloc_obj_t device)
{
    return device ? (uint32_t)(device->attr->pcidev.linkspeed * 1000) : 0;
}

static shmemi_link over_pcie(hwloc_topology_t machine, const char *from, const char *to)
{
    hwloc_obj_t ours = machine ? hwloc_get_pcidev_by_busidstring(machine, from) : NULL;
    hwloc_obj_t theirs = machine ? hwloc_get_pcidev_by_busidstring(machine, to) : NULL;
    return (shmemi_link){
        SHMEMI_PATH_PCIE, shmemi_min(pcie_bandwidth(ours), pcie_bandwidth(theirs)),
        .crosses_sockets =
            ours && theirs &&
            !hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(machine, ours)->cpuset,
                                     hwloc_get_non_io_ancestor_obj(machine, theirs)->cpuset)};
}

static shmemi_link link_between(const shmemi_node_facts *node, int from, int to)
{
    const shmemi_gpu_probe *ours = &node->probes[from], *theirs = &node->probes[to];
    if (!(ours->reach[to] & SHMEMI_MAPS_PEER))
        return (shmemi_link){.path = SHMEMI_PATH_NETWORK};
    int nvlinks =
        node->nvlinks ? count_nvlinks(&node->nvlinks[from], &node->nvlinks[to], theirs->pci_id) : 0;
    shmemi_link link = {.path = SHMEMI_PATH_SAME_GPU};
    if (ours->identity != theirs->identity)
        link = nvlinks ? (shmemi_link){.path = SHMEMI_PATH_NVLINK,
                                       nvlinks * node->nvlinks[from].megabytes_per_s}
                       : over_pcie(node->machine, ours->pci_id, theirs->pci_id);
    link.has_atomics = ours->reach[to] & SHMEMI_HAS_ATOMICS_ON_PEER;
    return link;
}

void shmemi_find_links(const shmemi_node_facts *node, shmemi_link *links)
{
    for (int from = 0; from < node->count; from++)
        for (int to = 0; to < node->count; to++)
            *links++ = link_between(node, from, to);
}

static bool maps(const shmemi_link *links, int count, int from, int to)
{
    return links[from * count + to].path != SHMEMI_PATH_NETWORK;
}

int shmemi_find_island(const shmemi_link *links, int count, int place, int *places)
{
    int size = 0;
    for (int peer = 0; peer < count; peer++) {
        if (!maps(links, count, place, peer))
            continue;
        for (int other = 0; other < count; other++) {
            if (maps(links, count, peer, other) != maps(links, count, place, other)) {
                places[0] = place;
                return 1;
            }
        }
        places[size++] = peer;
    }
    return size;
}
