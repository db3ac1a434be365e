#include "host/node/locality.h"

#include "common/log.h"

#include <stdlib.h>

/* Each GPU that is still free takes the next PE that has none and, if `near`, is close to it. */
static void deal(const shmemi_node_layout *node, int *gpu_of, int gpu_count,
                 const hwloc_bitmap_t *gpu_processors, bool *taken, bool near)
{
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        for (int pe = 0; pe < node->count && !taken[gpu]; pe++) {
            if (gpu_of[pe] >= 0 ||
                (near && !hwloc_bitmap_intersects(node->bindings[pe], gpu_processors[gpu])))
                continue;
            gpu_of[pe] = gpu;
            taken[gpu] = true;
        }
    }
}

int shmemi_assign_gpu(const shmemi_node_layout *node, int gpu_count,
                      const hwloc_bitmap_t *gpu_processors)
{
    int *gpu_of = shmemi_new(node->count, sizeof *gpu_of);
    for (int pe = 0; pe < node->count; pe++)
        gpu_of[pe] = -1;
    while (gpu_of[node->mine] < 0) {
        bool *taken = shmemi_new(gpu_count, sizeof *taken);
        deal(node, gpu_of, gpu_count, gpu_processors, taken, true);
        deal(node, gpu_of, gpu_count, gpu_processors, taken, false);
        free(taken);
    }
    int gpu = gpu_of[node->mine];
    free(gpu_of);
    return gpu;
}

static int count_pes_on(const shmemi_node_layout *node, hwloc_const_bitmap_t processors)
{
    int count = 0;
    for (int pe = 0; pe < node->count; pe++)
        count += hwloc_bitmap_intersects(node->bindings[pe], processors);
    return count;
}

bool shmemi_is_crowded(const shmemi_node_layout *node)
{
    hwloc_const_bitmap_t mine = node->bindings[node->mine];
    return count_pes_on(node, mine) > hwloc_bitmap_weight(mine);
}

static bool find_spare_processors(hwloc_topology_t topology, const shmemi_node_layout *node,
                                  hwloc_bitmap_t processors)
{
    hwloc_const_bitmap_t mine = node->bindings[node->mine];
    if (hwloc_bitmap_weight(mine) >= 2 * count_pes_on(node, mine)) {
        hwloc_bitmap_copy(processors, mine);
        return true;
    }
    for (hwloc_obj_t around = hwloc_get_obj_covering_cpuset(topology, mine); around;
         around = around->parent) {
        hwloc_bitmap_copy(processors, around->cpuset);
        for (int pe = 0; pe < node->count; pe++)
            hwloc_bitmap_andnot(processors, processors, node->bindings[pe]);
        if (hwloc_bitmap_weight(processors) >= count_pes_on(node, around->cpuset))
            return true;
    }
    hwloc_bitmap_copy(processors, mine);
    return false;
}

bool shmemi_place_helper(hwloc_topology_t topology, const shmemi_node_layout *node,
                         hwloc_const_bitmap_t near_gpu, hwloc_bitmap_t processors)
{
    bool has_own = find_spare_processors(topology, node, processors);
    hwloc_bitmap_t both = hwloc_bitmap_alloc();
    if (near_gpu)
        hwloc_bitmap_and(both, processors, near_gpu);
    /* All the node's GPUs may be there. */
    if (hwloc_bitmap_weight(both) >= node->count)
        hwloc_bitmap_copy(processors, both);
    hwloc_bitmap_free(both);
    return has_own;
}
