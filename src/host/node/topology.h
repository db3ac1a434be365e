/* Who reaches whom in this job. */
#ifndef SHMEMI_NODE_TOPOLOGY_H
#define SHMEMI_NODE_TOPOLOGY_H

#include "host/node/links.h"

/* Not 0, and equal for PEs that map each other's host heaps: those of one P2P domain. */
uint64_t shmemi_domain_of(const char *call, int pe);

/* Takes a probe for each PE of the node. The rest need that, and so a bound GPU. */
void shmemi_topology_learn(const shmemi_gpu_probe *probes);
/* Between the GPUs of any two PEs. */
shmemi_link shmemi_link_between(int from, int to);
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

void shmemi_topology_close(void);

#endif
