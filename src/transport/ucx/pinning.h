/* What a process that uses an RDMA card may pin. UCX cannot go on without room for its own buffers,
 * so nothing else may take that. */
#ifndef SHMEMI_UCX_PINNING_H
#define SHMEMI_UCX_PINNING_H

#include "common/log.h"

#define SHMEMI_FORK_VARIABLE "UCX_IB_FORK_INIT"

/* Before UCX opens a card. Returns whether a child of this process gets its pinned pages. */
bool shmemi_pinning_prepare_fork(void);
/* Raises the limit as far as it goes. Fails if one worker on that many cards would not fit. */
shmemi_status shmemi_pinning_open(int cards);
void shmemi_pinning_close(void);

/* These take the room that they find. */
bool shmemi_may_pin(size_t nbytes);
shmemi_status shmemi_may_pin_worker(void);

#endif
