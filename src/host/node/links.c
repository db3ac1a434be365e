#include "host/node/links.h"

#include <errno.h>
#include <string.h>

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

static bool has_switch(const struct hwloc_distances_s *links)
{
    for (unsigned i = 0; i < links->nbobjs; i++)
        if (links->objs[i]->subtype && strcmp(links->objs[i]->subtype, "NVSwitch") == 0)
            return true;
    return false;
}

/* The switches' ports and the processors drop out. */
static shmemi_status keep_gpus(hwloc_topology_t machine, struct hwloc_distances_s *links)
{
    /* The closure would erase direct links, so it is only for machines with a switch. */
    if (has_switch(links) &&
        hwloc_distances_transform(machine, links, HWLOC_DISTANCES_TRANSFORM_TRANSITIVE_CLOSURE,
                                  NULL, 0))
        return shmemi_fail("cannot follow the links through switches: %s", strerror(errno));
    for (unsigned i = 0; i < links->nbobjs; i++)
        if (links->objs[i]->type != HWLOC_OBJ_OS_DEVICE)
            links->objs[i] = NULL;
    if (hwloc_distances_transform(machine, links, HWLOC_DISTANCES_TRANSFORM_REMOVE_NULL, NULL, 0))
        return shmemi_fail("the NVLinks join no two GPUs");
    return SHMEMI_OK;
}

shmemi_status shmemi_read_nvlinks(hwloc_topology_t machine, struct hwloc_distances_s **nvlinks)
{
    unsigned count = 1;
    if (hwloc_distances_get_by_name(machine, "NVLinkBandwidth", &count, nvlinks, 0) || count == 0)
        return shmemi_fail("it finds no NVLinks; it needs its NVML plugin for that");
    if (keep_gpus(machine, *nvlinks) == SHMEMI_OK)
        return SHMEMI_OK;
    hwloc_distances_release(machine, *nvlinks);
    return SHMEMI_FAILED;
}

static uint32_t nvlink_bandwidth(const struct hwloc_distances_s *nvlinks, hwloc_obj_t from,
                                 hwloc_obj_t to)
{
    for (unsigned i = 0; nvlinks && i < nvlinks->nbobjs; i++)
        for (unsigned j = 0; nvlinks->objs[i]->parent == from && j < nvlinks->nbobjs; j++)
            if (nvlinks->objs[j]->parent == to)
                return nvlinks->values[i * nvlinks->nbobjs + j];
    return 0;
}

static uint32_t pcie_bandwidth(hwloc_obj_t device)
{
    return device ? (uint32_t)(device->attr->pcidev.linkspeed * 1000) : 0;
}

static shmemi_link link_between(hwloc_topology_t machine, const struct hwloc_distances_s *nvlinks,
                                const shmemi_gpu_probe *from, const shmemi_gpu_probe *to,
                                uint8_t reach)
{
    bool has_atomics = reach & SHMEMI_HAS_ATOMICS_ON_PEER;
    if (!(reach & SHMEMI_MAPS_PEER))
        return (shmemi_link){SHMEMI_PATH_NETWORK, 0, false};
    if (from->identity == to->identity)
        return (shmemi_link){SHMEMI_PATH_SAME_GPU, 0, has_atomics};
    if (!machine)
        return (shmemi_link){SHMEMI_PATH_PCIE, 0, has_atomics};
    hwloc_obj_t ours = hwloc_get_pcidev_by_busidstring(machine, from->pci_id);
    hwloc_obj_t theirs = hwloc_get_pcidev_by_busidstring(machine, to->pci_id);
    uint32_t nvlink = nvlink_bandwidth(nvlinks, ours, theirs);
    if (nvlink && ours != theirs)
        return (shmemi_link){SHMEMI_PATH_NVLINK, nvlink, has_atomics};
    return (shmemi_link){SHMEMI_PATH_PCIE, shmemi_min(pcie_bandwidth(ours), pcie_bandwidth(theirs)),
                         has_atomics};
}

void shmemi_find_links(hwloc_topology_t machine, const shmemi_gpu_probe *probes, int count,
                       shmemi_link *links)
{
    struct hwloc_distances_s *nvlinks;
    if (!machine || shmemi_read_nvlinks(machine, &nvlinks) != SHMEMI_OK)
        nvlinks = NULL;
    for (int from = 0; from < count; from++)
        for (int to = 0; to < count; to++)
            *links++ =
                link_between(machine, nvlinks, &probes[from], &probes[to], probes[from].reach[to]);
    if (nvlinks)
        hwloc_distances_release(machine, nvlinks);
}
