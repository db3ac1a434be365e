#ifndef SHMEMI_ORDER_H
#define SHMEMI_ORDER_H

#include "host/job/state.h"

/* Completes what the context has sent to that world PE over the network. */
void shmemi_complete_pe(const char *call, shmemi_ctx *ctx, int pe);
/* A barrier's quiet: of the default context, and of every other that is not private. */
void shmemi_quiet_shared(const char *call);

#endif
