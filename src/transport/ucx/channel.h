/* A UCP worker, its lock and its endpoints. transport.h has the rest of its functions. */
#ifndef SHMEMI_UCX_CHANNEL_H
#define SHMEMI_UCX_CHANNEL_H

#include "transport/ucx/ep.h"

/* Returns whether the endpoint needs another poll. */
bool shmemi_ep_advance(shmemi_ep *ep);
shmemi_status shmemi_channel_open(shmemi_channel **opened);
/* Destroys its worker. This may be repeated. */
void shmemi_channel_cut(shmemi_channel *channel);

#endif
