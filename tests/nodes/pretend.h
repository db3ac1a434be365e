/* A stand-in that makes one GPU, real or mock, report a node of eight. It is linked into a copy of
 * the library, and changes only what the driver and NVML answer there. So it tests decisions, and
 * shows nothing of real links' timing, ordering or atomics.
 *
 * TEST_NODE lists one kind of node and any flags, with commas between:
 *
 *   switch      all pairs map, by NVLink
 *   pcie        all pairs map, without atomics
 *   bridged     the same, but GPUs 2k and 2k + 1 have NVLink
 *   islands     only those pairs map
 *   chain       only neighbours map, so there are no islands
 *   isolated    no pair maps
 *   lossy       as pcie, but no store arrives
 *
 *   hidden      CUDA lists only the PE's own GPU
 *   no-nvml     NVML does not load
 *   exclusive   the compute mode allows one context
 *   no-mps      the driver denies MPS, as where each PE has a GPU to itself
 *   first       all PEs are on GPU 0
 *   rdma        the transport takes tcp for RDMA when it stages
 */
#ifndef TEST_PRETEND_H
#define TEST_PRETEND_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define PRETENDED_GPUS 8
#define PRETENDED_PCI_ID "FFFF:%02X:00.0"

static inline bool is_listed_in(const char *variable, const char *word)
{
    const char *list = getenv(variable);
    for (size_t length; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

static inline bool node_is(const char *word)
{
    return is_listed_in("TEST_NODE", word);
}

static inline int gpu_of_place(int node_pe)
{
    return node_is("first") ? 0 : node_pe % PRETENDED_GPUS;
}

static inline bool have_nvlink(int a, int b)
{
    return node_is("switch") || ((node_is("bridged") || node_is("islands")) && a / 2 == b / 2);
}

static inline bool can_map(int a, int b)
{
    if (node_is("chain"))
        return abs(a - b) <= 1;
    return a == b || (node_is("islands") ? have_nvlink(a, b) : !node_is("isolated"));
}

/* What the library should make of two PEs of one node. */
static inline bool should_map(int pe, int peer)
{
    const char *run = getenv("SHMEM_GPU_PEER_GROUP");
    long group = run ? strtol(run, NULL, 10) : PRETENDED_GPUS;
    int a = gpu_of_place(pe), b = gpu_of_place(peer);
    return pe / group == peer / group && (a == b || (can_map(a, b) && !node_is("lossy")));
}

static inline bool should_have_atomics(int pe, int peer)
{
    int a = gpu_of_place(pe), b = gpu_of_place(peer);
    return should_map(pe, peer) && (a == b || (have_nvlink(a, b) && !node_is("no-nvml")));
}

#endif
