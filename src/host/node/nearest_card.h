/* Which RDMA card a PE should use, as a pure function of hwloc's topology. */
#ifndef SHMEMI_NODE_NEAREST_CARD_H
#define SHMEMI_NODE_NEAREST_CARD_H

#include "transport/transport.h"

#include <hwloc.h>

typedef struct {
    const char *gpu_pci_id; /* NULL if it has none */
    hwloc_const_bitmap_t processors;
    int node_pe;
} shmemi_card_user;

/* Lower is nearer: to the GPU, or without one to the processors. */
int shmemi_card_distance(hwloc_topology_t machine, const shmemi_card *card, shmemi_card_user user);
/* PEs take turns among those that are equally near. */
int shmemi_nearest_card(hwloc_topology_t machine, const shmemi_card *cards, int count,
                        shmemi_card_user user);

#endif
