/* This PE's RDMA card. The transport opens before a GPU is bound, so the choice goes by the GPU
 * that the PE is likely to take. */
#ifndef SHMEMI_NODE_NETWORK_H
#define SHMEMI_NODE_NETWORK_H

#include "host/job/state.h"

int shmemi_choose_card(const shmemi_card *cards, int count);
/* If so, a PE that leaves the choice to the library gets that GPU. */
bool shmemi_card_expects_gpu(int *ordinal);
void shmemi_network_close(void);
/* These note slow paths: once the transport is open, and once the GPU is known. */
void shmemi_check_network(void);
void shmemi_check_card(const shmemi_gpu_info *gpu);

#endif
