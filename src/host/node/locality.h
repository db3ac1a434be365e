/* Placement decisions, as pure functions of a topology and the processors that each PE of the node
 * is bound to. */
#ifndef SHMEMI_NODE_LOCALITY_H
#define SHMEMI_NODE_LOCALITY_H

#include <hwloc.h>
#include <stdbool.h>

typedef struct {
    int count, mine;
    hwloc_bitmap_t *bindings;
} shmemi_node_layout;

/* This PE's GPU. GPUs are loaded evenly and, within that, go to PEs near them. Every PE works out
 * the same assignment. */
int shmemi_assign_gpu(const shmemi_node_layout *node, int gpu_count,
                      const hwloc_bitmap_t *gpu_processors);

/* Whether the PEs that compete with this one outnumber the processors that they have. */
bool shmemi_is_crowded(const shmemi_node_layout *node);

/* Sets where this PE's progress thread should run: on nearby processors that no PE is bound to, or
 * else with its PE. Of those it prefers `near_gpu`, which may be NULL. Returns whether it can
 * expect a processor to itself. */
bool shmemi_place_helper(hwloc_topology_t topology, const shmemi_node_layout *node,
                         hwloc_const_bitmap_t near_gpu, hwloc_bitmap_t processors);

#endif
