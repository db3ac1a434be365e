/* Who reaches whom in this job. */
#ifndef SHMEMI_NODE_TOPOLOGY_H
#define SHMEMI_NODE_TOPOLOGY_H

#include "host/node/links.h"

/* Keeps and later frees a probe for each PE of the node. The rest need that, and so a bound GPU. */
void shmemi_topology_learn(shmemi_gpu_probe *probes);
/* Between the GPUs of any two PEs. It does not tell NVLink from PCIe. */
shmemi_link shmemi_link_between(int from, int to);
/* With all that hwloc and NVML know, which is slow at first. By one thread at a time. */
shmemi_link shmemi_survey_link_to(int pe);
shmemi_members shmemi_own_island(void);
/* Whether that PE's GPU is another one, which ours maps. */
bool shmemi_is_linked_to(int pe);
int shmemi_linked_pes(void);
bool shmemi_gpus_map_each_other(shmemi_members members);
/* The PEs on this one's GPU. */
int shmemi_gpu_sharers(void);
/* A fair share of that GPU, and the same number on all of them. */
int shmemi_multiprocessors_each(void);
/* Whether it has atomics on all device heaps that it maps. */
bool shmemi_has_peer_atomics(void);
/* For a PE that it maps. */
bool shmemi_has_atomics_on(int pe);

void shmemi_topology_close(void);

#endif
