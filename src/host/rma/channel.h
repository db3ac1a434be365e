/* The channels through which contexts use the network. */
#ifndef SHMEMI_RMA_CHANNEL_H
#define SHMEMI_RMA_CHANNEL_H

#include "host/job/state.h"

void shmemi_channels_open(shmemi_channel *server);
/* After the progress thread has stopped. */
void shmemi_channels_close(void);

/* A context gets its channel when it first needs the network. */
shmemi_channel *shmemi_ctx_channel(shmemi_ctx *ctx);

#endif
