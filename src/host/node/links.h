/* How the GPUs of a node's PEs reach each other, as a pure function of hwloc's topology, NVML's
 * links, and what the PEs found when they bound them. */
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
    uint32_t megabytes_per_s; /* of NVLink or PCIe, if that is known */
    bool has_atomics, crosses_sockets;
} shmemi_link;

/* The arrays have an entry for each PE. */
typedef struct {
    int count;
    const shmemi_gpu_probe *probes;
    /* These take long to find, and may be NULL. Any two GPUs then count as joined by PCIe. */
    const shmemi_nvlinks *nvlinks;
    hwloc_topology_t machine;
} shmemi_node_facts;

/* This node with its I/O devices. The caller destroys it. */
shmemi_status shmemi_load_machine(hwloc_topology_t *machine);

/* Fills a row of links for each PE. */
void shmemi_find_links(const shmemi_node_facts *node, shmemi_link *links);

/* A PE's island: those that it maps, if they all map just the same, or else the PE alone. Fills in
 * their places on the node, and returns how many they are. */
int shmemi_find_island(const shmemi_link *links, int count, int place, int *places);

#endif
