#include "host/node/placement.h"

#include "host/node/locality.h"

#include <ctype.h>
#include <errno.h>
#include <hwloc/linux.h>
#include <stdlib.h>

static hwloc_topology_t topology;
static shmemi_node_layout node;
static _Atomic(hwloc_bitmap_t) near_gpu;
static hwloc_bitmap_t visitors_own;

static hwloc_bitmap_t *new_bitmaps(int count)
{
    hwloc_bitmap_t *bitmaps = shmemi_new(count, sizeof(hwloc_bitmap_t));
    for (int i = 0; i < count; i++)
        bitmaps[i] = hwloc_bitmap_alloc();
    return bitmaps;
}

static void free_bitmaps(hwloc_bitmap_t *bitmaps, int count)
{
    for (int i = 0; i < count; i++)
        hwloc_bitmap_free(bitmaps[i]);
    free(bitmaps);
}

shmemi_status shmemi_placement_open(void)
{
    const shmemi_job *job = &shmemi_state.job;
    node = (shmemi_node_layout){job->node_size, job->node_pe, new_bitmaps(job->node_size)};
    /* Visiting every processor would slow start-up and disturb the other PEs. */
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(topology) != 0 ||
        hwloc_get_cpubind(topology, node.bindings[node.mine], HWLOC_CPUBIND_THREAD) != 0)
        return shmemi_fail("hwloc cannot read this node's processors: %s", strerror(errno));
    return SHMEMI_OK;
}

void shmemi_placement_close(void)
{
    free_bitmaps(node.bindings, node.count);
    hwloc_bitmap_free(near_gpu);
    near_gpu = NULL;
    hwloc_topology_destroy(topology);
}

char *shmemi_placement_describe(void)
{
    size_t nbytes = hwloc_bitmap_list_snprintf(NULL, 0, node.bindings[node.mine]) + 1;
    char *text = shmemi_new(nbytes, 1);
    hwloc_bitmap_list_snprintf(text, nbytes, node.bindings[node.mine]);
    return text;
}

void shmemi_placement_learn(int node_pe, const char *binding)
{
    hwloc_bitmap_list_sscanf(node.bindings[node_pe], binding);
}

bool shmemi_placement_crowded(void)
{
    return shmemi_is_crowded(&node);
}

/* Leaves the set empty if the system does not say. */
static void read_gpu_processors(const shmemi_gpu_info *gpu, hwloc_bitmap_t processors)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", gpu->pci_id);
    for (char *letter = path; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    hwloc_linux_read_path_as_cpumask(path, processors);
}

shmemi_status shmemi_placement_choose_gpu(int gpu_count, int *ordinal)
{
    shmemi_status status = SHMEMI_OK;
    hwloc_bitmap_t *processors = new_bitmaps(gpu_count);
    for (int gpu = 0; gpu < gpu_count && status == SHMEMI_OK; gpu++) {
        shmemi_gpu_info info;
        status = shmemi_gpu_describe(gpu, &info);
        if (status == SHMEMI_OK)
            read_gpu_processors(&info, processors[gpu]);
    }
    *ordinal = shmemi_assign_gpu(&node, gpu_count, processors);
    free_bitmaps(processors, gpu_count);
    return status;
}

hwloc_const_bitmap_t shmemi_placement_own(void)
{
    return node.bindings[node.mine];
}

void shmemi_placement_visit(const shmemi_gpu_info *gpu)
{
    hwloc_bitmap_t near = hwloc_bitmap_alloc(), both = hwloc_bitmap_alloc();
    read_gpu_processors(gpu, near);
    near_gpu = near;
    visitors_own = hwloc_bitmap_alloc();
    hwloc_get_cpubind(topology, visitors_own, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_and(both, visitors_own, near);
    if (!hwloc_bitmap_iszero(both))
        hwloc_set_cpubind(topology, both, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(both);
}

void shmemi_placement_return(void)
{
    hwloc_set_cpubind(topology, visitors_own, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(visitors_own);
}

bool shmemi_placement_settle_thread(void)
{
    hwloc_bitmap_t processors = hwloc_bitmap_alloc();
    bool own_processor = shmemi_place_helper(topology, &node, near_gpu, processors) &&
                         hwloc_set_cpubind(topology, processors, HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(processors);
    return own_processor;
}
