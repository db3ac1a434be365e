/* The bandwidths of a node that hwloc describes. */
#include "host/node/links.h"
#include "plans/tool/bandwidths.h"

#include <errno.h>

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

/* The bandwidths between GPUs, where those that reach one switch count as linked. */
static shmemi_status read_nvlinks(hwloc_topology_t machine, struct hwloc_distances_s **nvlinks)
{
    unsigned count = 1;
    if (hwloc_distances_get_by_name(machine, "NVLinkBandwidth", &count, nvlinks, 0) || count == 0)
        return shmemi_fail("it finds no NVLinks; it needs its NVML plugin for that");
    if (keep_gpus(machine, *nvlinks) == SHMEMI_OK)
        return SHMEMI_OK;
    hwloc_distances_release(machine, *nvlinks);
    return SHMEMI_FAILED;
}

static shmemi_status copy_nvlinks(hwloc_topology_t machine, shmemi_bandwidths *matrix)
{
    struct hwloc_distances_s *links;
    if (read_nvlinks(machine, &links))
        return shmemi_fail("%s, or give --bandwidths FILE", shmemi_failure());
    bool fits = links->nbobjs <= SHMEMX_PLAN_MAX_PES;
    matrix->n_pes = (int)links->nbobjs;
    for (unsigned i = 0; fits && i < links->nbobjs * links->nbobjs; i++)
        matrix->values[i] = (double)links->values[i];
    hwloc_distances_release(machine, links);
    return fits ? SHMEMI_OK
                : shmemi_fail("the NVLinks join more than %d GPUs", SHMEMX_PLAN_MAX_PES);
}

shmemi_status shmemi_bandwidths_from_hwloc(shmemi_bandwidths *matrix)
{
    hwloc_topology_t machine;
    if (shmemi_load_machine(&machine))
        return SHMEMI_FAILED;
    shmemi_status status = copy_nvlinks(machine, matrix);
    hwloc_topology_destroy(machine);
    return status;
}
