/* How the GPUs of a node's PEs reach each other, as a pure function of hwloc's topology and of what
 * the PEs found when they bound them. */
#ifndef SHMEMI_NODE_LINKS_H
#define SHMEMI_NODE_LINKS_H

#include "host/job/control.h"

#include <hwloc.h>
#include <stdint.h>

typedef enum {
    SHMEMI_PATH_SAME_GPU,
    SHMEMI_PATH_NVLINK,
    SHMEMI_PATH_PCIE,
    SHMEMI_PATH_NETWORK
} shmemi_path;

typedef struct {
    shmemi_path path;
    uint32_t megabytes_per_s; /* of NVLink or PCIe, if hwloc knows */
    bool has_atomics;
} shmemi_link;

/* This node with its I/O devices, which take long to find. The caller destroys it. */
shmemi_status shmemi_load_machine(hwloc_topology_t *machine);

/* The bandwidths between GPUs, where those that reach one switch count as linked. The caller
 * releases them. */
shmemi_status shmemi_read_nvlinks(hwloc_topology_t machine, struct hwloc_distances_s **nvlinks);

/* Fills a row of `count` links for each PE. With a `machine` of NULL, no NVLink is known. */
void shmemi_find_links(hwloc_topology_t machine, const shmemi_gpu_probe *probes, int count,
                       shmemi_link *links);

#endif
